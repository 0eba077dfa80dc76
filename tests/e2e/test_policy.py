"""The operator's policy, which no manifest can loosen."""

import pytest

from harness import unique
from harness.manifests import reset


def test_a_folder_touches_only_its_own_groups(offsetctl, repo, kafka):
    topic = kafka.topic(10)
    names = {"own": "billing", "foreign": "payments", "stray": "billing"}
    groups = {name: kafka.group({topic: [9]}, name=unique(team)) for name, team in names.items()}
    folders = {"own": "teams/billing/2026", "foreign": "teams/billing", "stray": "teams/billing2"}
    offsetctl.config["source"]["path"] = "teams"
    offsetctl.config["policy"] = [{"paths": ["teams/billing/**"], "allowGroups": ["billing*"]}]
    repo.merge(files={f"{folders[n]}/{n}.yaml": reset(n, g, "earliest") for n, g in groups.items()})

    plan, result = offsetctl("plan", repo.work, code=1), offsetctl("reconcile", code=1)

    for name in ("foreign", "stray"):
        assert plan.state(name) == result.state(name) == "Blocked/PolicyDenied"
    assert [kafka.committed(group, topic) for group in groups.values()] == [[0], [9], [9]]


def test_a_denied_request_blocks_nobody_else(offsetctl, repo, billing):
    offsetctl.config["policy"] = [{"paths": ["ours/**"]}]
    ours, theirs = billing.reset({"offset": 40}), billing.reset("latest", "intruder")
    repo.merge(files={"ours/replay.yaml": ours, "theirs/intruder.yaml": theirs})

    assert offsetctl("reconcile", code=1).state("intruder") == "Blocked/PolicyDenied"
    assert billing.offsets == [40, 40]


def test_a_forbidden_hook_is_never_run(offsetctl, repo, billing, receiver):
    offsetctl.config["hooks"] = {
        "shop": {verb: {"url": receiver.url} for verb in ("stop", "start")}
    }
    offsetctl.config["policy"] = [{"paths": ["**"], "allowHooks": ["billing-*"]}]
    repo.merge(billing.reset("earliest", drain={"hook": "shop"}))

    result = offsetctl("reconcile", code=1)

    assert result.state("replay") == "Blocked/PolicyDenied"
    assert "shop" in result["replay"]["message"]
    assert (receiver.requests, billing.offsets) == ([], [90, 80])


@pytest.mark.parametrize(("policy", "manifest"), [(29, 1000), (1000, 29)])
def test_the_tightest_limit_holds(offsetctl, repo, billing, policy, manifest):
    offsetctl.config["policy"] = [
        {"groups": ["*"], "maxSkipped": 5000},
        {"groups": [billing.group], "maxSkipped": policy},
    ]
    repo.merge(billing.reset("latest", limits={"maxSkipped": manifest}))

    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/LimitExceeded"
    assert billing.offsets == [90, 80]


def test_a_reason_is_required_only_where_the_rule_matches(offsetctl, repo, subject):
    payments, other = subject(90), subject(90)
    offsetctl.config["policy"] = [{"groups": [payments.group], "requireReason": True}]
    repo.merge(payments.reset("earliest"), other.reset("earliest", "other"))
    assert offsetctl("reconcile", code=1).state("replay") == "Blocked/PolicyDenied"
    assert (payments.offsets, other.offsets) == ([90], [0])

    repo.merge(payments.reset("earliest", reason="Release 4.2 dropped invoices"))
    offsetctl("reconcile")

    assert payments.offsets == [0]


def test_policy_binds_standing_rules_too(offsetctl, repo, billing):
    repo.merge(billing.rules({"atLeast": {"fromEnd": 0}}))

    for rule, reason in (
        ({"maxSkipped": 0}, "LimitExceeded"),
        ({"paths": ["x/**"]}, "PolicyDenied"),
    ):
        offsetctl.config["policy"] = [rule]
        assert offsetctl("reconcile", code=1).state("rules") == f"Blocked/{reason}"

    assert billing.offsets == [90, 80]
