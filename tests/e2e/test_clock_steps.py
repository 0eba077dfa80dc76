"""A wall clock that is wrong, or is stepped, neither stretches a deadline nor cuts it short."""

import threading

import pytest

from harness.clock import WallClock
from harness.controller import holds, record

HOUR = 3600


@pytest.fixture
def stuck(switch, application, repo, billing):
    """stuck(**drain) merges a request whose drain gets no further than the stop."""
    switch.deaf, switch.hook["timeout"] = True, "3s"
    application(lambda: switch.on, billing)
    return lambda **drain: repo.merge(billing.reset({"offset": 40}, drain={"hook": "app", **drain}))


def look_again(controller):
    """Waits for a pass that began after this call."""

    def passes():
        return controller.metric("offsetctl_passes_total", kind="fetch")

    before = passes()
    controller.until(lambda: controller.push() and passes() >= before + 2)


def test_a_drain_times_out_after_a_step_back(start, offsetctl, switch, stuck):
    clock = WallClock(offsetctl)
    switch.respond = lambda request: clock.step(-HOUR) or switch.obey(request)
    stuck(timeout="2s")
    controller = start()
    controller.wait_for("replay", "Failed/DrainTimeout")
    controller.until(lambda: switch.calls == ["stop", "start"])


def test_a_drain_keeps_its_time_after_a_step_forward(start, offsetctl, billing, switch, stuck):
    clock = WallClock(offsetctl)
    stuck(timeout="10m")
    controller = start()
    switch.wait_for(1)
    clock.step(HOUR)
    look_again(controller)
    switch.on = False
    controller.wait_for("replay", "Applied")
    assert billing.offsets == [40, 40]


@pytest.mark.parametrize("ahead", [HOUR, -HOUR])
def test_one_run_takes_over_from_a_dead_owner_whose_clock_was_wrong(
    start, offsetctl, repo, billing, switch, stuck, ahead
):
    replica = offsetctl.replica()
    offsetctl.config["applyTimeout"] = "4s"
    WallClock(offsetctl, ahead)
    stuck()
    owner = start()
    switch.wait_for(1)
    owner.process.kill()
    switch.deaf = False

    assert replica("reconcile").state("replay") == "Applied"
    assert (switch.calls[-1], holds(repo), billing.offsets) == ("start", [], [40, 40])


def test_a_replica_whose_clock_is_ahead_leaves_a_live_drain_alone(start, offsetctl, switch, stuck):
    offsetctl.config["applyTimeout"] = "10s"
    stuck()
    start()
    switch.wait_for(1)
    replica = offsetctl.replica()
    WallClock(replica, HOUR)

    assert replica("reconcile", code=3, timeout=60).state("replay") == "Waiting/Draining"
    assert switch.calls == ["stop"]


def test_a_step_forward_does_not_settle_a_write_in_flight(start, offsetctl, repo, billing, wiretap):
    sent, may_land = threading.Event(), threading.Event()
    wiretap.before_next_write(lambda: sent.set() or may_land.wait(120))
    repo.merge(billing.reset({"offset": 40}))
    writer = offsetctl.start("reconcile")
    writer.until(sent.is_set)
    replica = offsetctl.replica()
    clock = WallClock(replica)
    observer = start(replica).wait_until_ready()

    clock.step(HOUR)
    look_again(observer)
    phase = record(repo, "replay")["phase"]
    may_land.set()
    assert phase == "Applying"
    writer.wait(code=0)
    assert billing.offsets == [40, 40]


def test_a_cooldown_that_a_fast_clock_began_ends_between_single_runs(offsetctl, repo, billing):
    fast = offsetctl.replica()
    WallClock(fast, 24 * HOUR)
    repo.merge(billing.rules({"exactly": {"offset": 1}}, cooldown="1h"))
    fast("reconcile")
    billing.commit(2, 2)

    assert offsetctl("reconcile", code=None).state("rules") == "Drifted/Cooldown"
    WallClock(offsetctl, HOUR + 60)
    offsetctl("reconcile")

    assert billing.offsets == [1, 1]
