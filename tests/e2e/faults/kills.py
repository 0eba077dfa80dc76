"""Three replicas of the controller, and 200 SIGKILLs while they work."""

import contextlib
import os
import random
import shutil
import threading
import time
from collections import Counter

from harness import eventually
from harness.gitserver import HttpGit
from harness.wiretap import Wiretap

KILLS = int(os.environ.get("KILLS", 200))
MOMENTS = ["before a push", "after a push", "before a write", "after a write", "at any time"]


class Killer:
    """Kills the replica that next reaches the chosen moment."""

    def __init__(self):
        self.random, self.kills = random.Random(1), Counter()
        self._lock, self._moment, self._spared = threading.Lock(), None, 0

    def aim(self):
        with self._lock:
            self._moment = self.random.choice(MOMENTS)
            # A request takes several pushes, and each should be hit in its turn.
            self._spared = self.random.randrange(4) if "push" in self._moment else 0
            return self._moment

    @property
    def has_fired(self):
        with self._lock:
            return self._moment is None

    def reached(self, moment, replica):
        """Whether the message in flight goes on. A killed sender's may or may not."""
        with self._lock:
            if moment != self._moment or not replica.running.running:
                return True
            self._spared -= 1
            if self._spared >= 0:
                return True
            replica.running.kill()
            replica.killed = True
            self.kills[moment] += 1
            self._moment = None
            return self.random.random() < 0.5


class Replica:
    """Reaches git and Kafka by ways of its own, so that each message has a known sender."""

    def __init__(self, offsetctl, git, tap, killer):
        self.offsetctl, self.git, self.tap, self.killer = offsetctl, git, tap, killer
        offsetctl.config["state"] = git.source
        offsetctl.config["clusters"]["test"]["kafka"]["bootstrap.servers"] = tap.address
        git.pushes.append(self._push)
        tap.before_next_write(self._before_write)
        tap.after_next_write(self._after_write)
        self._start()

    def _start(self):
        self.killed = False
        self.running = self.offsetctl.start("run", "--listen", "127.0.0.1:0")

    def _push(self, send):
        self.git.pushes.append(self._push)
        reply = send() if self.killer.reached("before a push", self) else None
        self.killer.reached("after a push", self)
        return reply

    def _before_write(self):
        self.tap.before_next_write(self._before_write)
        return self.killer.reached("before a write", self)

    def _after_write(self):
        self.tap.after_next_write(self._after_write)
        return self.killer.reached("after a write", self)

    def revive(self, *, without_cache):
        assert self.killed or self.running.running, f"it ended by itself:\n{self.running.log}"
        if self.killed:
            if without_cache:
                shutil.rmtree(self.offsetctl.cache, ignore_errors=True)
            self._start()


def kill_one(killer, replicas, shifts):
    moment = killer.aim()
    while not killer.has_fired:
        shifts.merge()
        time.sleep(killer.random.uniform(0, 1.5))
        if moment == "at any time":
            killer.reached(moment, killer.random.choice(replicas))
        with contextlib.suppress(AssertionError):  # Then it takes one more request.
            eventually(lambda: killer.has_fired, timeout=3)
    for replica in replicas:
        replica.revive(without_cache=killer.random.random() < 0.2)


def announced(receiver):
    events = [request.json["data"] for request in list(receiver.requests) if request.body]
    return {event["name"] for event in events if event["phase"] == "Applied"}


def test_nothing_is_applied_twice_or_lost(offsetctl, repo, kafka, receiver, shifts):
    offsetctl.config["notify"] = [{"name": "audit", "type": "webhook", "url": receiver.url}]
    offsetctl.config["applyTimeout"] = "10s"
    killer = Killer()
    with contextlib.ExitStack() as stack:
        ways = [map(stack.enter_context, (HttpGit(repo), Wiretap(kafka))) for _ in range(3)]
        replicas = [Replica(offsetctl.replica(), *each, killer) for each in ways]

        for _ in range(KILLS):
            kill_one(killer, replicas, shifts)
        retried = shifts.retry_the_indeterminate()

        shifts.assert_each_applied_once()
        eventually(lambda: announced(receiver) == set(shifts.names), timeout=300)
    print(f"{len(shifts.names)} requests, {len(retried)} left to a person; {dict(killer.kills)}")
