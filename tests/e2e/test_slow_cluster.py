"""A cluster that is slow holds up only the resources that are on it."""

import threading

import pytest

from harness.controller import record
from harness.dead_letters import bodies
from harness.latency import distant
from harness.wiretap import OFFSET_COMMIT, OFFSET_FETCH, Wiretap, api_key

KEYS = "abc" * 10


class Stall:
    """Holds back the requests of one kind until `release()`."""

    def __init__(self, tap, key):
        self.key, self.reached, self._released = key, threading.Event(), threading.Event()
        self.release = self._released.set
        tap.on_request = self

    def __call__(self, request):
        if api_key(request) == self.key:
            self.reached.set()
            self._released.wait(120)
        return request


@pytest.fixture
def slow(offsetctl, kafka):
    """The tap in front of a second cluster, "slow". No request to it times out during a test."""
    with Wiretap(kafka) as tap:
        offsetctl.config["clusters"]["slow"] = {"kafka": {"bootstrap.servers": tap.address}}
        offsetctl.config |= {"timeout": "2m", "applyTimeout": "5m"}
        yield tap


@pytest.mark.parametrize("key", [OFFSET_FETCH, OFFSET_COMMIT], ids=["read", "write"])
def test_a_recovery_runs_while_another_cluster_owes_an_answer(
    offsetctl, repo, start, slow, billing, letters, receiver, key
):
    offsetctl.config["hooks"] = {"retry": {"url": receiver.url}}
    letters.park(KEYS)
    stall = Stall(slow, key)
    repo.merge(billing.reset({"shift": -10}, cluster="slow"))
    controller = start()
    controller.until(stall.reached.is_set)

    letters.merge(cluster="test", deliver={"hook": "retry"})
    controller.push()
    controller.wait_for("r", "Applied")
    assert len(bodies(receiver)) == len(KEYS)
    assert billing.offsets == [90, 80]

    stall.release()
    controller.wait_for("replay", "Applied")
    assert (billing.offsets, slow.writes) == ([80, 70], 1)
    controller.stop()


def test_a_late_answer_is_not_used_for_a_manifest_that_was_edited_meanwhile(
    repo, start, slow, billing, subject
):
    stall = Stall(slow, OFFSET_FETCH)
    repo.merge(billing.reset({"shift": -10}, cluster="slow"))
    controller = start()
    controller.until(stall.reached.is_set)

    other = subject(50)
    repo.merge(
        other.reset({"shift": -1}, cluster="slow"),
        subject(5).reset("earliest", "marker", cluster="test"),
    )
    controller.push()
    controller.wait_for("marker", "Applied")
    stall.release()
    controller.wait_for("replay", "Applied")
    assert (billing.offsets, other.offsets) == ([90, 80], [49])
    controller.stop()


def test_a_single_run_finishes_the_requests_of_slow_clusters(offsetctl, kafka, repo, subject):
    groups = {name: subject(90) for name in ("test", "far", "farther")}
    with distant(kafka, 0.25) as far, distant(kafka, 0.35) as farther:
        for name, address in (("far", far), ("farther", farther)):
            offsetctl.config["clusters"][name] = {"kafka": {"bootstrap.servers": address}}
        offsetctl.config |= {"timeout": "30s", "applyTimeout": "1m"}
        repo.merge(
            *(each.reset({"shift": -10}, name, cluster=name) for name, each in groups.items())
        )
        result = offsetctl("reconcile")
    for name, each in groups.items():
        assert (result.state(name), each.offsets) == ("Applied", [80])
        assert record(repo, name)["phase"] == "Applied"
