"""examples/order-service as it ships, on Kafka and Redis."""

import json
import os
import sys

import pytest
import yaml

from harness import ROOT, unique
from harness.process import Child, free_port

EXAMPLE = ROOT / "examples/order-service"
ORDERS = [f"order-{number}" for number in range(8)]
STUCK, NAME = ORDERS[:6], "orders-dlq-dec-24"


@pytest.mark.parametrize("killed", [False, True], ids=["undisturbed", "controller-killed"])
def test_every_order_keeps_its_sequence(cli, kafka, redis, repo, tmp_path, killed):
    # The broker is shared, so the example's group and topics get names of this test's own.
    prefix = unique("order")

    def renamed(path):
        text = (EXAMPLE / path).read_text()
        return text.replace("order-service", prefix).replace("order-events", f"{prefix}-events")

    events = kafka.topic(0, 2, name=f"{prefix}-events")
    dead_letters = kafka.topic(0, 2, name=f"{prefix}-events-dlq")

    def place(*steps):
        for step in steps:
            item = {order: "lamp" if step == 1 and order in STUCK else "pen" for order in ORDERS}
            values = {order: json.dumps({"step": step, "item": item[order]}) for order in ORDERS}
            kafka.send(events, [{"key": order, "value": values[order]} for order in ORDERS])

    def histories():
        return {
            order: list(map(int, redis("LRANGE", f"history:{order}", "0", "-1")))
            for order in ORDERS
        }

    port = free_port()
    places = {"KAFKA_BOOTSTRAP": kafka.bootstrap, "REDIS_URL": redis.url, "ORDERS_PORT": str(port)}
    cli.env |= places | {"MANIFESTS_URL": repo.url}
    periods = {"interval": "500ms", "quietPeriod": "200ms", "applyTimeout": "3s", "timeout": "30s"}
    cli.config = yaml.safe_load(renamed("config.yaml")) | periods
    for hook in ("orders-retry", "orders-flags"):
        cli.config["hooks"][hook]["timeout"] = "3s"
    cli("init")
    redis("SADD", "out-of-stock", "lamp")
    place(*range(6))

    command = [sys.executable, "-c", renamed("service.py")]
    with Child(command, tmp_path / "service.log", env=os.environ | places) as service:
        service.wait_for_port(port)
        service.until(lambda: kafka.committed(prefix, events) == kafka.ends(events))
        assert (redis.blocked(), sum(kafka.ends(dead_letters))) == (STUCK, 30)

        redis("DEL", "out-of-stock")
        manifest = renamed(f"manifests/{NAME}.yaml")
        repo.merge(
            files={"r.yaml": manifest.replace("rate: 200", "rate: 12") if killed else manifest}
        )
        running = cli.start("reconcile", "--wait", "2m", "-o", "json")
        running.until(lambda: int(redis("SCARD", "retried")[0]) >= 10, interval=0.02)
        if killed:
            running.kill()
            assert redis.blocked() and not kafka.members(prefix)
            running = cli.replica()
            running.env |= places | {"MANIFESTS_URL": repo.url}
            running = running.start("reconcile", "--wait", "2m", "-o", "json")
            place(6)  # These must wait for the consumer, which waits for the recovery.
        result = running.wait(code=0)
        assert result.state(NAME) == "Applied"
        if not killed:
            place(6)
        service.until(lambda: kafka.committed(prefix, events) == kafka.ends(events))

    assert histories() == {order: list(range(7)) for order in ORDERS}
    assert (redis.blocked(), result[NAME]["replayed"]) == ([], 30)
    assert kafka.committed(f"{prefix}-dlq-recovery", dead_letters) == kafka.ends(dead_letters)
