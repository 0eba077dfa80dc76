"""A recovery that outlasts its controller, its config or its lease, and how its progress shows."""

import json
import os
import pty
import re
import signal
import termios
from pathlib import Path

import pytest
from confluent_kafka import Producer

from harness.clock import WallClock
from harness.controller import holds
from harness.dead_letters import Pause, bodies

pytestmark = pytest.mark.threads

HOOKS = {"deliver": {"hook": "retry"}, "unblock": {"hook": "flags"}}
KEYS = "abc" * 20
IN_ORDER = [f"{key}{offset}" for offset, key in enumerate(KEYS)]


@pytest.fixture
def app(offsetctl, switch, receiver, redis):
    """The drain hook "app", beside the hooks "retry" and "flags"."""
    offsetctl.config["hooks"] |= {
        "retry": {"url": receiver.url},
        "flags": {"redis": {"url": redis.url, "del": "blocked:{key}"}},
    }
    return switch


def shorten_the_lease(offsetctl):
    offsetctl.config["applyTimeout"] = "3s"
    for hook in ("retry", "flags"):
        offsetctl.config["hooks"][hook]["timeout"] = "2s"


def figures(controller):
    names = (f"offsetctl_recovery_{which}_records" for which in ("delivered", "remaining"))
    return [controller.metric(name, name="r") for name in names]


def test_the_page_and_the_metrics_follow_it(offsetctl, start, app, letters, kafka, receiver):
    offsetctl.config["hooks"]["retry"]["timeout"] = "2m"
    letters.park(KEYS)
    receiver.respond = lambda request: 422 if request.body == b"c5" else 200
    letters.merge(**HOOKS, rate=10)
    with kafka.consumer(letters.group, letters.main):
        controller = start()
        controller.wait_for("r", "Waiting/GroupActive")
        controller.until(lambda: figures(controller) == [0, 60])
    controller.wait_for("r", "Failed/DeliveryFailed")
    controller.until(lambda: figures(controller) == [5, 55])

    receiver.respond = pause = Pause(b"c29")
    offsetctl.run("resolve", "r", "--as", "retry")
    controller.push()
    pause.wait(controller)

    def progress():
        [done], [shown] = (
            letters.progress(),
            json.loads(controller.request("/page/state")[1])["resources"],
        )
        assert 5 < done <= 29 and figures(controller) == [done, 60 - done]
        assert (shown["replayed"], shown["backlog"]["records"]) == (done, 60)
        return True

    controller.until(progress)
    pause.release()
    assert controller.wait_for("r", "Applied")["replayed"] == 60
    controller.stop()


def test_a_terminal_shows_the_count(offsetctl, app, letters):
    letters.park(KEYS)
    letters.merge(**HOOKS, rate=20)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    running = offsetctl.start("reconcile", stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    with open(screen, "rb", buffering=0) as reader:
        drawn = b""
        while b"Applied" not in drawn:
            drawn += reader.read(65536)
        running.wait(code=0)

    assert len({n for n in range(60) if b"delivered %d of 60 dead letters" % n in drawn}) > 1


def test_a_reload_and_a_restart_repeat_nothing(offsetctl, start, app, letters, receiver, repo):
    letters.park(KEYS)
    letters.merge(**HOOKS, rate=8, drain={"hook": "app"})
    controller = start()
    receiver.wait_for(2)

    offsetctl.config["hooks"]["retry"]["url"] = f"{receiver.url}/new"
    assert controller.reload()
    controller.until(lambda: receiver.requests[-1].path == "/new")
    assert app.calls == ["stop"]
    controller.stop()

    assert (app.calls, holds(repo)) == (["stop", "start"], [])
    assert offsetctl("status").state("r") == "Waiting/Interrupted"
    assert letters.progress() == [len(receiver.requests)]
    letters.merge(**HOOKS, drain={"hook": "app"})
    assert offsetctl("reconcile")["r"]["replayed"] == 60
    assert (bodies(receiver), app.calls) == (IN_ORDER, ["stop", "start"] * 2)


def test_a_frozen_controller_sends_nothing_after_it_is_replaced(
    offsetctl, app, letters, receiver, redis
):
    shorten_the_lease(offsetctl)
    letters.park(KEYS)
    redis.block(*"abc")
    letters.merge(**HOOKS, rate=20, drain={"hook": "app"})
    receiver.respond = pause = Pause(b"b10")
    frozen = offsetctl.start("reconcile", "--wait", "2m", "-o", "json")
    pause.wait(frozen)
    frozen.signal(signal.SIGSTOP)
    pause.release()
    sent, [committed] = len(receiver.requests), letters.progress()
    assert redis.blocked() == list("abc")

    assert offsetctl.replica()("reconcile", "--wait", "2m")["r"]["replayed"] == 60
    assert (app.calls.count("start"), redis.blocked()) == (1, [])
    redis.block("a")
    frozen.signal(signal.SIGCONT)

    assert frozen.wait(code=0).state("r") == "Applied"
    assert bodies(receiver)[sent:] == IN_ORDER[committed:]
    assert (letters.progress(), redis.blocked(), app.on) == ([60], ["a"], True)


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_step_of_the_clock_neither_stops_it_nor_hands_it_over(
    offsetctl, app, letters, receiver, step
):
    offsetctl.config["applyTimeout"] = "4s"
    clock = WallClock(offsetctl)
    letters.park(KEYS)
    letters.merge(**HOOKS, rate=10, drain={"hook": "app"})
    running = offsetctl.start("reconcile", "-o", "json")
    running.until(lambda: len(receiver.requests) >= 3)

    clock.step(step)

    assert running.wait(60, code=0).state("r") == "Applied"
    assert (bodies(receiver), app.calls) == (IN_ORDER, ["stop", "start"])


def test_letters_that_pack_well_are_not_all_unpacked_at_once(offsetctl, start, app, letters, kafka):
    letters.park([])
    producer = Producer({**kafka.properties(), "compression.type": "zstd", "linger.ms": 100})
    for _ in range(5):
        for _ in range(500):
            producer.produce(letters.topic, b"x" * 100_000)
        assert producer.flush(60) == 0
    letters.merge(**HOOKS, limits={"maxReplayed": 0})
    offsetctl.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"  # It would keep what has been freed.

    controller = start()

    assert controller.wait_for("r", "Blocked/LimitExceeded")["backlog"]["records"] == 2500
    status = Path(f"/proc/{controller.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 150_000


def test_time_spent_delivering_is_not_a_drain_that_timed_out(
    offsetctl, app, letters, receiver, repo
):
    offsetctl.config["applyTimeout"] = "4s"
    drain = {"hook": "app", "timeout": "6s"}
    letters.park(KEYS)
    letters.merge(**HOOKS, rate=2, drain=drain)
    running = offsetctl.start("reconcile", "-o", "json")
    running.until(lambda: len(receiver.requests) >= 14)

    letters.merge(**HOOKS, drain=drain)

    assert running.wait(code=0).state("r") == "Applied"
    assert (bodies(receiver), app.calls) == (IN_ORDER, ["stop", "start"])


def test_retention_that_passes_a_paused_recovery_clears_no_flag(
    offsetctl, app, letters, kafka, receiver, redis, repo
):
    letters.park(KEYS)
    redis.block(*"abc")
    letters.merge(**HOOKS, rate=2, drain={"hook": "app"})
    running = offsetctl.start("reconcile", "-o", "json")
    receiver.wait_for(1)

    kafka.delete_records(letters.topic, [58])
    letters.merge(**HOOKS, drain={"hook": "app"})

    assert running.wait(code=1).state("r") == "Blocked/OutOfRange"
    assert (redis.blocked(), app.calls) == (list("abc"), ["stop", "start"])
