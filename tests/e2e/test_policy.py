"""The operator's policy, which no manifest can loosen."""

import pytest

from harness import unique
from harness.manifests import consumer_group, recovery, reset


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


def test_a_team_cannot_copy_or_roll_back_another_teams_offsets(offsetctl, repo, kafka, subject):
    theirs = subject(90)
    ours = kafka.group({theirs.topic: [50]})
    offsetctl.config["policy"] = [{"paths": ["a/**"], "allowGroups": [ours]}, {"paths": ["b/**"]}]
    repo.merge(files={"b/replay.yaml": theirs.reset({"offset": 40})})
    offsetctl("reconcile")
    copy = {"group": theirs.group}
    requests = [
        reset("copy", ours, copy),
        reset("one-topic", ours, topics=[{"name": theirs.topic, "to": copy}]),
        consumer_group("rule", ours, topics=[{"name": theirs.topic, "exactly": copy}]),
        reset("undo", ours, {"before": "replay"}),
    ]
    repo.merge(files={"a/requests.yaml": requests})

    result = offsetctl("reconcile", code=1)

    for name in ("copy", "one-topic", "rule"):
        assert result.state(name) == "Blocked/PolicyDenied"
    assert result.state("undo") == "Blocked/InvalidTarget"
    assert (kafka.committed(ours, theirs.topic), theirs.offsets) == ([50], [40])


def test_a_rule_that_confines_groups_allows_only_listed_hooks_and_topics(cli, repo):
    action = {"exec": ["true"]}
    rule = {"allowGroups": ["billing*"]}
    cli.config = {"hooks": {"app": {"stop": action, "start": action}, "retry": action}}
    cli.config["policy"] = [rule]
    repo.write(
        reset("drain", "billing", "earliest", drain={"hook": "app"}),
        recovery("hook", "billing", topic="dlq", deliver={"hook": "retry"}),
        recovery("copy", "billing", topic="dlq", deliver={"republish": {"topic": "mine"}}),
        recovery("original", "billing", topic="dlq", deliver={"republish": "original"}),
    )

    result = cli("validate", repo.work, code=1)

    for name in ("drain", "hook", "copy"):
        assert result.state(name) == "Blocked/PolicyDenied"
    assert result.state("original") == "Valid"
    rule.update(allowHooks=["app", "retry"], allowTopics=["dlq", "mine"])
    cli("validate", repo.work)


def test_a_header_cannot_choose_a_topic_that_a_confined_group_does_not_read(
    offsetctl, kafka, letters
):
    other = kafka.topic(0)
    offsetctl.config["policy"] = [{"allowGroups": [letters.group]}]
    letters.park([{"value": "x", "headers": {"kafka_dlt-original-topic": other}}])
    letters.merge(deliver={"republish": "original"})

    assert offsetctl("reconcile", code=1).state("r") == "Blocked/PolicyDenied"
    assert kafka.ends(other) == [0]

    kafka.commit(letters.group, other, [0])
    assert offsetctl("reconcile").state("r") == "Applied"
    assert kafka.ends(other) == [1]
