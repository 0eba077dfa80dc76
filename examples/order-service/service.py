"""An order service that keeps each order's events in sequence, even when one of them fails.

An event that fails goes to the dead-letter topic, and its order is flagged in Redis, so that the
order's later events follow it there. offsetctl brings them back through POST /retry.
"""

import json
import os
import subprocess
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from confluent_kafka import Consumer, Message, Producer

KAFKA = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP"]}
GROUP, TOPIC, DEAD_LETTERS = "order-service", "order-events", "order-events-dlq"


class OutOfStock(Exception):
    pass


def redis(*words: str) -> str:
    command = ["redis-cli", "-e", "-u", os.environ["REDIS_URL"], *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def process(order: str, value: bytes) -> None:
    """The business logic, which the consumer and the retry endpoint share."""
    event = json.loads(value)
    if redis("SISMEMBER", "out-of-stock", event["item"]) == "1":
        raise OutOfStock(event["item"])
    redis("RPUSH", f"history:{order}", str(event["step"]))


class OrderConsumer(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.stopping = threading.Event()
        self.producer = Producer(KAFKA)

    def run(self) -> None:
        settings = {"group.id": GROUP, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
        consumer = Consumer({**KAFKA, **settings})
        consumer.subscribe([TOPIC])
        while not self.stopping.is_set():
            message = consumer.poll(0.1)
            if message is not None and message.error() is None:
                self.consume(message)
                consumer.commit(message=message, asynchronous=False)
        consumer.close()

    def consume(self, message: Message) -> None:
        order = (message.key() or b"").decode()
        if redis("EXISTS", f"blocked:{order}") == "1":
            self.park(message, "OrderBlocked")
            return
        try:
            process(order, message.value() or b"")
        except OutOfStock as error:
            redis("SET", f"blocked:{order}", "1")
            self.park(message, type(error).__name__)

    def park(self, message: Message, error: str) -> None:
        """The headers are those that Spring Kafka writes, so that `plan` can sum them up."""
        self.producer.produce(
            DEAD_LETTERS,
            key=message.key(),
            value=message.value(),
            headers={"kafka_dlt-original-topic": TOPIC, "kafka_dlt-exception-fqcn": error},
            on_delivery=self.require_delivery,
        )
        self.producer.flush()

    @staticmethod
    def require_delivery(failure: object, _: Message) -> None:
        if failure is not None:
            raise RuntimeError(f"a dead letter was not written: {failure}")


class Service(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    lock = threading.Lock()
    consumer = OrderConsumer()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = HTTPStatus.OK, b""
        try:
            with self.lock:
                if self.path == "/retry":
                    self.retry(body)
                elif self.path == "/consumer/stop":
                    self.consumer.stopping.set()
                    self.consumer.join()
                elif self.path == "/consumer/start":
                    self.start_consumer()
                else:
                    status = HTTPStatus.NOT_FOUND
        except OutOfStock as error:
            status, answer = HTTPStatus.CONFLICT, f"{error} is out of stock".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def retry(self, value: bytes) -> None:
        """A record can come twice, after a crash. A real service remembers the idempotency key in
        the same transaction as the record's effect."""
        record = self.headers["Idempotency-Key"]
        if redis("SISMEMBER", "retried", record) == "0":
            process(unquote(self.headers["Offsetctl-Key"]), value)
            redis("SADD", "retried", record)

    @classmethod
    def start_consumer(cls) -> None:
        if not cls.consumer.is_alive():
            cls.consumer = OrderConsumer()
            cls.consumer.start()


if __name__ == "__main__":
    Service.start_consumer()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["ORDERS_PORT"])), Service).serve_forever()
