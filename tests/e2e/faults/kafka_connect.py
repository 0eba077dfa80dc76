"""Writes to a connector that never show. Each is waited for until the worker has given up on it."""

import threading
import time

from harness.controller import holds, record
from harness.manifests import connector_reset


def stopped_source(kafka_connect, offsetctl, gateway):
    source = kafka_connect.source(state="STOPPED")
    source.store(({"filename": "a"}, {"position": 12}))
    offsetctl.config["hooks"] = {"cdc": source.hook(url=gateway.url) | {"timeout": "10s"}}
    offsetctl.config["applyTimeout"] = "10s"
    return source.become("PAUSED")


def test_a_500_is_a_doubt_once_the_worker_can_no_longer_write(
    offsetctl, repo, kafka_connect, gateway
):
    """The file connector's own check refuses a position that is a text."""
    source = stopped_source(kafka_connect, offsetctl, gateway)
    entry = {"partition": {"filename": "a"}, "set": {"position": "four"}}
    repo.merge(connector_reset("rewind", "cdc", entry))
    began = time.monotonic()
    result = offsetctl("reconcile", code=1, timeout=300)
    assert result.state("rewind") == "Indeterminate/ReadBackDiffers"
    assert "HTTP 500" in result["rewind"]["message"] and time.monotonic() - began > 90
    assert (gateway.count("PATCH"), source.state, holds(repo)) == (1, "PAUSED", [])


def test_an_intent_whose_writer_was_killed_is_never_written(
    start, offsetctl, repo, kafka_connect, gateway
):
    source = stopped_source(kafka_connect, offsetctl, gateway)
    repo.merge(connector_reset("rewind", "cdc", {"partition": {"filename": "a"}, "remove": True}))
    sent = threading.Event()
    gateway.respond = lambda call: (
        sent.set() or gateway.hang(call) if call.method == "PATCH" else gateway.forward(call)
    )
    first = start()
    first.until(sent.is_set)
    first.process.kill()

    second, states = start(offsetctl.replica()), set()

    def is_settled():
        state = source.state
        if record(repo, "rewind")["phase"] != "Applying":
            return True
        states.add(state)

    second.until(is_settled, 300, interval=1)
    second.wait_for("rewind", "Indeterminate/IntentExpired")
    source.wait_until("PAUSED")
    assert (states, gateway.count("PATCH"), len(source.offsets)) == ({"STOPPED"}, 1, 1)
