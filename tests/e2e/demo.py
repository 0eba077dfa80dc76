"""The story that `./dev demo` tells. All that it shows is the output of real programs."""

import contextlib
import signal
import sys
import tempfile
import textwrap
from datetime import UTC, datetime, timedelta
from pathlib import Path

from confluent_kafka import Consumer

from harness import ROOT, eventually
from harness.kafka_server import KafkaServer
from harness.receiver import Receiver
from harness.repository import LEDGER, Repository, git
from harness.runner import Offsetctl, make_config

RECORDS, TARGET = 100, 40


def heading(text):
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def show(text):
    lines = [line for line in text.splitlines() if line.strip()]
    print(textwrap.indent("\n".join(lines), "   "), flush=True)


class Story:
    def __init__(self, kafka, repo, offsetctl, webhook, group, topic):
        self.kafka, self.repo, self.offsetctl, self.webhook = kafka, repo, offsetctl, webhook
        self.group, self.topic = group, topic

    @property
    def offsets(self):
        return self.kafka.committed(self.group, self.topic)

    def run(self, *arguments, code=0, lines=None):
        """Shows a command, and its output or the first `lines` of it."""
        output = self.offsetctl.run(*arguments, code=code, cwd=self.repo.work).stdout
        kept = [line for line in output.splitlines() if line][:lines]
        show("\n".join([f"$ offsetctl {' '.join(arguments)}", *kept]))

    def read_everything(self):
        """Fills the topic with a record a minute. Gives the time of the one at TARGET."""
        start = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(hours=2)
        times = [start + timedelta(minutes=minute) for minute in range(RECORDS)]
        self.kafka.topic(0, partitions=2, name=self.topic)
        for partition in (0, 1):
            self.kafka.produce(self.topic, partition=partition, times=times)
        self.consumer = self.kafka.consumer(self.group, self.topic, settings={"client.id": "app-1"})
        eventually(lambda: self.offsets == [RECORDS] * 2)
        return times[TARGET]

    def propose(self, time):
        heading(f"1. {self.group} mishandled every order since {time:%H:%M} UTC. A pull request:")
        request = f"""\
            apiVersion: offsetctl/v1
            kind: OffsetReset
            metadata: {{name: replay}}
            spec:
              group: {self.group}
              to: {{time: {time:%Y-%m-%dT%H:%M:%SZ}}}
              direction: back
            """
        self.repo.write(files={"replay.yaml": textwrap.dedent(request)})
        show(textwrap.dedent(request))
        heading("2. The reviewer sees what it would do.")
        self.run("plan", ".")

    def apply(self):
        heading("3. It is merged. The consumer is still running, so nothing moves.")
        self.repo.merge(message="Replay the mishandled orders")
        self.run("reconcile", code=3, lines=2)
        assert self.offsets == [RECORDS] * 2
        heading("4. The consumer stops. The group is backed up, moved once, and read back.")
        self.consumer.stop()
        self.run("reconcile", lines=2)
        assert self.offsets == [TARGET] * 2

    def read_again(self):
        heading("5. The webhook has heard of it, and the consumer reads again from the target.")
        event = self.webhook.requests[-1].json["data"]
        show(f"webhook:  {event['name']} is {event['phase']}: {event['message']}")
        for partition, offsets in self.read_a_few(10).items():
            show(f"consumer: read offsets {offsets[0]} to {offsets[-1]} of partition {partition}")

    def read_a_few(self, count):
        """Starts the consumer for `count` records of each partition. Gives their offsets."""
        read = {0: [], 1: []}
        settings = {**self.kafka.properties(), "group.id": self.group, "enable.auto.commit": False}
        with contextlib.closing(Consumer(settings)) as consumer:
            consumer.subscribe([self.topic])
            while min(map(len, read.values())) < count:
                record = consumer.poll(60)
                if len(read[record.partition()]) < count:
                    read[record.partition()].append(record.offset())
                    consumer.commit(record, asynchronous=False)
        return read

    def roll_back(self):
        heading("6. A false alarm after all. The rollback is one more merge.")
        manifest = self.offsetctl.run("new", "rollback", "replay").stdout
        show("$ offsetctl new rollback replay > undo.yaml")
        self.repo.merge(files={"undo.yaml": manifest}, message="Undo the replay")
        self.run("reconcile", lines=2)
        assert self.offsets == [RECORDS] * 2

    def audit(self):
        heading("7. The audit trail is a git branch.")
        log = git(self.repo.remote, "log", "--oneline", LEDGER)
        show(f"$ git log --oneline {LEDGER}\n{log}")


def tell_the_story(kafka, directory, binary, group="billing", topic="orders"):
    repo = Repository(directory / "repo")
    with Receiver() as webhook, Offsetctl(directory / "offsetctl", binary=binary) as offsetctl:
        offsetctl.config = make_config(
            repo,
            quietPeriod="1s",
            clusters={"demo": {"kafka": kafka.properties()}},
            notify=[{"name": "ops", "type": "webhook", "url": webhook.url}],
        )
        offsetctl("init")
        story = Story(kafka, repo, offsetctl, webhook, group, topic)
        story.propose(story.read_everything())
        story.apply()
        story.read_again()
        story.roll_back()
        story.audit()


def main():
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda number, _: sys.exit(128 + number))
    print("Starting Kafka, a git remote, a consumer and a webhook receiver...", file=sys.stderr)
    with (
        tempfile.TemporaryDirectory(prefix="offsetctl-demo-") as directory,
        KafkaServer(Path(directory, "kafka")) as kafka,
    ):
        tell_the_story(kafka, Path(directory), ROOT / "build/release/offsetctl")


if __name__ == "__main__":
    main()
