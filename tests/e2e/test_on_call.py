"""The commands of docs/on-call.md, run as they are written."""

import os
import re
import subprocess

import pytest

from harness import ROOT, unique

MANUAL = (ROOT / "docs/on-call.md").read_text()


@pytest.fixture
def follow(offsetctl):
    """Runs the commands under a heading in a folder, with other words in place of its examples."""

    def run(heading, folder, words):
        script = re.search(rf"## {heading}\n.*?```sh\n(.*?)```", MANUAL, re.DOTALL)[1]
        for example, word in words.items():
            assert example in script
            script = script.replace(example, word)
        person = {"NAME": "On call", "EMAIL": "on-call@example.com"}
        extra = {f"GIT_{x}_{k}": v for x in ("AUTHOR", "COMMITTER") for k, v in person.items()}
        extra["PATH"] = f"{offsetctl.binary.parent}:{os.environ['PATH']}"
        environment = offsetctl.environment(extra)
        subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True)

    return run


def test_twelve_groups_are_replayed_and_two_rolled_back(follow, offsetctl, repo, kafka):
    topic, prefix = kafka.topic(), unique("g")
    kafka.produce(topic, times=[f"2026-12-{day}T12:00:00Z" for day in (22, 23, 24, 25)])
    names = re.search(r"--group=\{(.*)\}", MANUAL)[1].split(",")
    groups = [kafka.group({topic: [4]}, name=f"{prefix}-{name}") for name in names]

    words = {"--group=": f"--group={prefix}-", "--topic orders": f"--topic {topic}"}
    follow("Replay a day for twelve groups", repo.work, words)
    repo.merge()
    offsetctl("reconcile")
    assert [kafka.committed(group, topic) for group in groups] == [[2]] * 12

    follow("Roll back", repo.work, {"dec-24-": f"dec-24-{prefix}-"})
    repo.merge()
    offsetctl("reconcile")
    assert [kafka.committed(group, topic) for group in groups] == [[4]] * 2 + [[2]] * 10


def test_a_reset_needs_no_forge(follow, billing, kafka, tmp_path):
    (tmp_path / "client.properties").write_text("security.protocol=PLAINTEXT\n")
    words = {
        "--group billing": f"--group {billing.group}",
        "--to-datetime 2026-12-24T09:00:00Z": "--to-offset 40",
        "k1:9092": kafka.bootstrap,
        "client.properties": f"{tmp_path}/client.properties",
    }
    follow("When the forge is down", tmp_path, words)
    assert billing.offsets == [40, 40]
