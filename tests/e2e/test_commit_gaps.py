"""The quiet period of a group that has been seen to commit with no members."""

import re
import time

from harness.controller import record


def test_the_quiet_period_is_twice_the_longest_gap_between_commits(offsetctl, start, repo, billing):
    offsetctl.config["interval"] = "300ms"
    controller = start()

    def commit_and_be_seen(offset):
        billing.commit(offset)
        series = "kafka_consumergroup_current_offset"
        labels = {"consumergroup": billing.group, "partition": "0"}
        controller.until(lambda: controller.metric(series, **labels) == offset)

    commit_and_be_seen(90)
    commit_and_be_seen(91)
    time.sleep(3)  # The gap itself.
    last_commit = time.monotonic()
    commit_and_be_seen(92)
    repo.merge(billing.reset({"offset": 40}))

    controller.until(lambda: billing.offsets == [40, 40], 60)

    assert time.monotonic() - last_commit >= 6
    waited = record(repo, "replay")["history"][0]
    assert waited["reason"] == "CommitsMoving"
    assert re.search(r"have come up to \d+s apart, so its quiet period is \d+s", waited["message"])


def test_our_own_writes_are_not_such_commits(offsetctl, start, repo, billing):
    offsetctl.config["interval"] = "300ms"
    controller = start()
    for offset in (40, 50, 60):
        controller.wait_for_passes(2)
        repo.merge(billing.reset({"offset": offset}, f"to-{offset}"))
        history = controller.wait_for(f"to-{offset}", "Applied")["history"]
        assert [each["phase"] for each in history] == ["Applying", "Applied"]
