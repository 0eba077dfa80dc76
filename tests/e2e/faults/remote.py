"""A git remote that drops its replies, under two replicas."""

import contextlib
import random
import threading
import time
from collections import Counter

from harness.gitserver import HttpGit
from harness.proxy import Proxy

REQUESTS, TIMEOUT = 40, 5


def taken_with_no_reply(send):
    send()


def taken_in_silence(send):
    send()
    time.sleep(TIMEOUT + 1)


def taken_with_an_error(send):
    send()
    return "502", [], b"Bad Gateway"


def taken_late(send):
    threading.Timer(1, send).start()


def never_taken(send):
    pass


def answered(send):
    return send()


FATES = [taken_with_no_reply, taken_in_silence, taken_with_an_error, taken_late, never_taken]


def test_no_request_needs_a_person(offsetctl, repo, shifts):
    chance, faults = random.Random(1), Counter()

    def push(send):
        git.pushes.append(push)
        fate = chance.choice(FATES) if chance.random() < 0.6 else answered
        faults[fate.__name__] += 1
        return fate(send)

    def cut_some(chunk):
        if chance.random() > 0.03:
            return chunk
        faults["cut"] += 1
        return None

    with HttpGit(repo) as git, Proxy(git.port) as proxy, contextlib.ExitStack() as stack:
        git.pushes += [push] * 4  # As many as can be under way at once.
        proxy.on_response = cut_some
        offsetctl.config["source"] = git.source | {"url": f"http://{proxy.address}/remote.git"}
        offsetctl.config["timeout"] = f"{TIMEOUT}s"
        for runner in (offsetctl, offsetctl.replica()):
            stack.enter_context(runner.start("run", "--listen", "127.0.0.1:0"))

        for _ in range(REQUESTS // 2):
            shifts.merge(2)
            shifts.wait_for("Applied")

        shifts.assert_each_applied_once()
    assert all(faults[fate.__name__] for fate in FATES) and faults["cut"]
    print(f"{REQUESTS} requests; {dict(faults)}")
