"""The usual subject of a test: one drained group on one topic."""

from dataclasses import dataclass

import pytest

from harness.kafka_client import Kafka
from harness.manifests import consumer_group, reset


@dataclass
class Subject:
    kafka: Kafka
    group: str
    topic: str

    @property
    def offsets(self):
        return self.kafka.committed(self.group, self.topic)

    def commit(self, *offsets):
        self.kafka.commit(self.group, self.topic, offsets)

    def consumer(self, **options):
        return self.kafka.consumer(self.group, self.topic, **options)

    def reset(self, to, name="replay", **spec):
        return reset(name, self.group, to, **spec)

    def rules(self, rule, name="rules", **spec):
        return consumer_group(name, self.group, topics=[{"name": self.topic, **rule}], **spec)


@pytest.fixture
def subject(kafka):
    """subject(90, None) makes a topic of two partitions, each with `records`, and a group that has
    committed 90 on the first."""

    def make(*commits, records=100, **topic_options):
        topic = kafka.topic(records, len(commits), **topic_options)
        has_commits = any(offset is not None for offset in commits)
        return Subject(kafka, kafka.group({topic: commits} if has_commits else {}), topic)

    return make


@pytest.fixture
def billing(subject):
    """Two partitions with the log 0..100, committed at 90 and 80."""
    return subject(90, 80)


def column(resource, key):
    return [partition[key] for partition in resource["partitions"]]


def remarks(resource):
    """Its message and warnings as one text."""
    return "\n".join([resource["message"] or "", *resource["warnings"]])
