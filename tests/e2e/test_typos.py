"""Slips of the pen are seen: in a manifest, in a group's name, and in a cluster's address."""

import json

from harness import unique
from harness.manifests import consumer_group
from harness.subject import remarks


def test_an_invalid_manifest_is_in_status_and_once_in_chat(offsetctl, repo, billing, receiver):
    offsetctl.config["notify"] = [{"name": "ops", "type": "slack", "url": receiver.url}]
    repo.merge(billing.reset("earlist", "urgent"))
    offsetctl("reconcile", code=1)
    repo.merge(files={"torn.yaml": "apiVersion: offsetctl/v1\nmetadata: {name: torn\n"})
    offsetctl("reconcile", code=1)
    head = repo.ledger_head()
    offsetctl.replica()("reconcile", code=1)

    first, second = (json.dumps(request.json) for request in receiver.requests)
    assert "earlist" in first and "torn.yaml" in second and repo.ledger_head() == head
    for name in ("urgent", "torn"):
        assert [e["file"] for e in offsetctl("status", name, code=1).errors] == [f"{name}.yaml"]
    everything = offsetctl("status", code=1)
    assert (len(everything.errors), everything.names) == (2, [])

    repo.merge(billing.reset("earliest", "urgent"), files={"torn.yaml": None})
    assert "not yet seen" in offsetctl("status", "urgent")["urgent"]["message"]
    assert offsetctl("reconcile").names == ["urgent"]
    assert billing.offsets == [0, 0]


def test_rules_for_a_new_group_name_the_near_one(offsetctl, repo, kafka):
    topic, fleet = kafka.topic(10), unique("fleet")
    kafka.group({topic: [4]}, name=f"{fleet}-01")
    rules = [{"name": topic, "initial": "earliest"}]
    repo.merge(consumer_group("typo", f"{fleet}-0l", topics=rules))

    assert f'did you mean "{fleet}-01"' in remarks(offsetctl("plan")["typo"])


def test_a_glob_is_never_created(offsetctl, repo, kafka):
    topic, glob = kafka.topic(10), unique("fleet") + "-*"
    repo.merge(consumer_group("all", glob, topics=[{"name": topic, "initial": "earliest"}]))

    assert offsetctl("reconcile", code=1).state("all") == "Blocked/UnknownGroup"
    assert kafka.committed(glob, topic) == [None]


def test_a_plan_names_the_cluster_that_stands_in(cli, offsetctl, repo, kafka, billing):
    cluster_id = repo.ledger()["clusters/test.json"]["id"]
    repo.write(billing.reset("earliest", cluster="staging"))
    plan = ["plan", repo.work, "-b", kafka.bootstrap]

    text, row = cli.run(*plan).stdout, cli(*plan)["replay"]

    assert f"on {kafka.bootstrap} (cluster id {cluster_id})" in text and "on staging" not in text
    assert (row["address"], row["clusterId"]) == (kafka.bootstrap, cluster_id)
