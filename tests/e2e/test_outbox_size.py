"""What undelivered notifications may cost the ledger."""

import json

from harness.controller import record
from harness.process import free_port
from harness.repository import LEDGER, git


def test_an_event_for_chat_holds_no_copy_of_the_partitions(
    offsetctl, repo, subject, slack, receiver
):
    billing = subject(*[1] * 30, records=2)
    chat = {"name": "chat", "type": "slack", "url": f"http://127.0.0.1:{free_port()}"}
    offsetctl.config["notify"] = [chat, {"name": "audit", "type": "webhook", "url": receiver.url}]
    repo.merge(billing.reset("earliest", notBefore="2999-01-01T00:00:00Z"))
    offsetctl("reconcile", code=None)
    repo.merge(billing.reset("latest"))
    offsetctl("reconcile")

    outbox = record(repo, "replay")["outbox"]

    assert len(outbox) == 3 and all(len(each.get("partitions", [])) <= 1 for each in outbox)
    assert [len(each.json["data"]["partitions"]) for each in receiver.requests] == [30] * 3
    chat["url"] = slack.hook
    offsetctl("reconcile")
    said = "\n".join(slack.messages)
    assert "replays 30 records" in said and "skipped 30" in said


def test_events_beyond_the_limit_are_counted_as_dropped(offsetctl, start, repo, billing, tmp_path):
    url = f"http://127.0.0.1:{free_port()}"
    offsetctl.config["notify"] = [{"name": "audit", "type": "webhook", "url": url}]
    repo.merge(billing.reset("earliest", notBefore="2999-01-01T00:00:00Z"))
    offsetctl("reconcile", code=None)
    clone = tmp_path / "ledger"
    git(tmp_path, "clone", "--branch", LEDGER, repo.url, clone)
    (path,) = clone.glob("resets/*/replay.json")
    full = json.loads(path.read_text())
    full["outbox"] = [full["outbox"][0] | {"id": f"{number:032x}"} for number in range(100)]
    path.write_text(json.dumps(full))
    git(clone, "commit", "--all", "--message", "Fill the outbox")
    git(clone, "push")
    repo.merge(billing.reset("earliest"))

    controller = start()

    assert len(controller.wait_for("replay", "Applied")["outbox"]) == 100
    dropped = "offsetctl_notifications_dropped_total"
    controller.until(lambda: controller.metric(dropped, receiver="audit") == 2)
