"""The RocketMQ examples do what their README says."""

import re

import pytest

from harness import ROOT, unique

pytestmark = pytest.mark.rocketmq

NAMES = re.compile(r"(?<![\w-])(orders|billing|analytics|pricing-shared|alerts)(?![\w-])")
TIME = "2025-12-24T17:00:00+08:00"


def test_the_examples(mq_offsetctl, repo, rocketmq):
    suffix = unique("")
    topic = rocketmq.topic([105, 8], 1, name="orders" + suffix)
    moment = rocketmq.now()  # A broker stamps messages with its own time.
    rocketmq.produce(topic, 2)
    for group, offsets in (("billing", [107, 10]), ("analytics", [107, 10]), ("alerts", 1)):
        rocketmq.group({topic: offsets}, name=group + suffix)
    repo.merge(
        files={
            file.name: NAMES.sub(rf"\1{suffix}", file.read_text()).replace(TIME, str(moment))
            for file in (ROOT / "examples/rocketmq").glob("*.yaml")
        }
    )

    assert len(mq_offsetctl("reconcile").names) == 4

    ends = [107, 10]
    starts = {"billing": [7, 0], "analytics": [105, 8], "pricing-shared": [105, 8], "alerts": ends}
    for group, start in starts.items():
        assert rocketmq.consume(group + suffix, topic) == topic.bodies(start, ends), group
