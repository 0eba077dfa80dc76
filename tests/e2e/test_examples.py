"""Each Kafka example does what its README says."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from demo import tell_the_story
from harness import ROOT, unique
from harness.runner import BINARY

pytestmark = pytest.mark.old_kafka

EXAMPLES = ROOT / "examples"
FOLDERS = sorted(each.name for each in EXAMPLES.iterdir() if each.is_dir())
NAMES = re.compile(r"(?<![\w-])(orders|billing|analytics|payments|rehearsal)(?![\w-])")


class Example:
    """The broker is shared, so the examples' groups and topic get a suffix."""

    def __init__(self, kafka):
        self.kafka, self.suffix = kafka, unique("")
        self.orders = "orders" + self.suffix

    def files(self, folder, pattern="**/*.*"):
        root = EXAMPLES / folder
        return {
            str(file.relative_to(root)): NAMES.sub(rf"\1{self.suffix}", file.read_text())
            for file in root.glob(pattern)
        }

    def topic(self, *arguments):
        return self.kafka.topic(*arguments, name=self.orders)

    def commit(self, **groups):
        for group, offsets in groups.items():
            self.kafka.commit(group + self.suffix, self.orders, offsets)

    def offsets(self, *groups):
        return [self.kafka.committed(group + self.suffix, self.orders) for group in groups]


@pytest.fixture
def example(kafka):
    return Example(kafka)


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_example_is_valid_and_listed(cli, folder):
    assert cli("validate", EXAMPLES / folder).names
    assert (EXAMPLES / folder / "README.md").exists()
    assert f"]({folder})" in (EXAMPLES / "README.md").read_text()


def test_replay(offsetctl, repo, kafka, example):
    times = [f"2025-12-24T{hour:02}:00:00Z" for hour in (8, 9, 10)]
    kafka.produce(example.topic(), times=times)
    example.commit(billing=[3], analytics=[2])
    repo.merge(files=example.files("replay"))

    offsetctl("reconcile")

    assert example.offsets("billing", "analytics") == [[1], [1]]


def test_skip_a_record(offsetctl, repo, example):
    example.topic([5, 5, 5, 900])
    example.commit(billing=[1, 2, 3, 812])
    repo.merge(files=example.files("skip-a-record"))

    offsetctl("reconcile")

    assert example.offsets("billing") == [[1, 2, 3, 813]]


def test_from_csv(offsetctl, repo, example):
    example.topic(100, 3)
    example.commit(billing=[90, 90, 90])
    repo.merge(files=example.files("from-csv"))

    offsetctl("reconcile")

    assert example.offsets("billing") == [[40, 55, 90]]


def test_rollback(offsetctl, repo, example):
    example.topic(100, 2)
    example.commit(billing=[10, 20])

    for step, expected in (("1-*", [100, 100]), ("2-*", [10, 20])):
        repo.merge(files=example.files("rollback", step))
        offsetctl("reconcile")
        assert example.offsets("billing") == [expected]


def test_standing_rules(offsetctl, repo, kafka, example):
    now = datetime.now(UTC)
    kafka.produce(example.topic(), times=[now - timedelta(hours=age) for age in (9, 8, 7, 1)])
    kafka.delete_records(example.orders, [1])
    example.commit(analytics=[2], rehearsal=[4])
    repo.merge(files=example.files("standing-rules"))

    offsetctl("reconcile")

    assert example.offsets("billing", "analytics", "rehearsal") == [[1], [3], [1]]


def test_policy(cli, repo, kafka, example):
    example.topic(100)
    example.commit(billing=[90], analytics=[90], payments=[90])
    cli.config = yaml.safe_load((EXAMPLES / "policy/config.yaml").read_text())
    cli.config["quietPeriod"] = "200ms"
    cli.env |= {"OFFSETS_REPO": repo.url, "KAFKA": kafka.bootstrap}
    cli("init")
    repo.merge(files=example.files("policy/manifests"))

    result = cli("reconcile", code=1)

    assert result.state("reach-over") == "Blocked/PolicyDenied"
    assert result.state("skip-ahead") == "Blocked/LimitExceeded"
    assert example.offsets("billing", "analytics", "payments") == [[80], [90], [90]]


def test_the_demo(kafka, tmp_path, capsys):
    tell_the_story(kafka, tmp_path, BINARY, group=unique("billing"), topic=unique("orders"))

    story = capsys.readouterr().out
    assert re.search("Waiting.*Applied.*Applied", story, re.DOTALL)
    assert "Notified: replay" in story
    assert len(story.splitlines()) <= 55, "about a page"
