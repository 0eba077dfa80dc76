"""Name servers, accounts, TLS, and replies that are lost or wrong."""

import json
import struct

import pytest

from harness import unique
from harness.certificates import Authority
from harness.manifests import reset
from harness.process import free_port
from harness.proxy import Proxy
from harness.receiver import Receiver
from harness.rocketmq_tap import COMMIT

pytestmark = pytest.mark.rocketmq


@pytest.fixture
def billing(rocketmq, repo):
    """A group at the end of its topic, and a request to replay one message of each queue."""
    topic = rocketmq.topic(3)
    middle = rocketmq.now()
    rocketmq.produce(topic, 1)
    group = rocketmq.group({topic: 4})
    repo.merge(reset("replay", group, {"time": middle}, cluster="mq"))
    return group, topic


def test_name_servers_that_are_down_or_silent_are_passed_over(mq_offsetctl, rocketmq, billing):
    with Proxy(rocketmq.cluster.ports["namesrv"]) as silent:
        silent.hold()
        mq_offsetctl.settings["nameServers"][:0] = [f"127.0.0.1:{free_port()}", silent.address]
        mq_offsetctl.config["timeout"] = "12s"

        assert mq_offsetctl("reconcile").state("replay") == "Applied"


def test_tls(mq_offsetctl, rocketmq, billing, mq_tap, tmp_path):
    ours, other = rocketmq.cluster.authority, Authority(tmp_path / "other")
    with Receiver(tls=ours.issue(unique("misnamed"), "DNS:mq.example.com")) as misnamed:
        for authority, port in ((other, rocketmq.cluster.ports["namesrv"]), (ours, misnamed.port)):
            tls = {"caFile": authority.ca_file}
            mq_offsetctl.settings |= {"tls": tls, "nameServers": [f"127.0.0.1:{port}"]}
            result = mq_offsetctl("reconcile", code=1)
            assert result.state("replay") == "Waiting/ClusterUnreachable"
            assert "certificate" in result["replay"]["message"]

    sent = []
    mq_tap.name_server.on_request = lambda chunk: sent.append(chunk) or chunk
    mq_offsetctl.settings |= mq_tap.settings
    assert mq_offsetctl("reconcile").state("replay") == "Applied"
    assert sent and b"AccessKey" not in b"".join(sent)
    assert rocketmq.consume(*billing) == billing[1].bodies(3, 4)


def test_a_wrong_secret(mq_offsetctl, billing):
    mq_offsetctl.settings["secretKey"] = "not-the-right-secret"

    result = mq_offsetctl("reconcile", code=1)

    assert result["replay"]["reason"] == "NotAuthorized"
    assert "not-the-right-secret" not in result.stdout + result.stderr


@pytest.mark.needs_v5
def test_the_documented_rights_are_enough(mq_offsetctl, rocketmq, billing):
    group, topic = billing
    resources = (f"Topic:{topic}", f"Group:{group}")

    mq_offsetctl.settings |= rocketmq.user({f"Group:{group}": ["Get"]})
    assert mq_offsetctl("plan", code=1).state("replay") == "Blocked/NotAuthorized"

    mq_offsetctl.settings |= rocketmq.user(dict.fromkeys(resources, ["Get"]))
    assert mq_offsetctl("plan")["replay"]["replayed"] == 4
    assert mq_offsetctl("lag", group, code=None).json["groups"][0]["lag"] == 0

    mq_offsetctl.settings |= rocketmq.user(dict.fromkeys(resources, ["Get", "Sub"]))
    assert mq_offsetctl("reconcile").state("replay") == "Applied"
    assert rocketmq.committed(group, topic) == [3] * 4


@pytest.mark.needs_v5
def test_a_write_that_is_partly_denied_is_put_back(mq_offsetctl, repo, rocketmq):
    ours, theirs = rocketmq.topic(), rocketmq.topic()
    group = rocketmq.group({ours: 9, theirs: 9})
    rights = {f"Group:{group}": ["Get", "Sub"], f"Topic:{ours}": ["Get", "Sub"]}
    mq_offsetctl.settings |= rocketmq.user({**rights, f"Topic:{theirs}": ["Get"]})
    repo.merge(reset("replay", group, "earliest"))

    result = mq_offsetctl("reconcile", code=1)

    assert result["replay"]["phase"] == "Failed"
    assert theirs in result["replay"]["message"]
    assert rocketmq.committed(group, ours) == rocketmq.committed(group, theirs) == [9] * 4


def test_a_write_that_one_master_never_answers(mq_offsetctl, rocketmq, billing, mq_tap):
    mq_offsetctl.settings |= mq_tap.settings
    mq_offsetctl.config["applyTimeout"] = "10s"
    mq_tap.before_first_commit("broker-b", lambda chunk: None)

    result = mq_offsetctl("reconcile", "--wait", "90s", code=1)

    assert result["replay"]["phase"] == "Indeterminate"
    assert rocketmq.committed(*billing) == [3, 3, 4, 4], "it is never sent again"

    mq_offsetctl.run("resolve", "replay", "--as", "retry")
    assert mq_offsetctl("reconcile").state("replay") == "Applied"
    assert rocketmq.consume(*billing) == billing[1].bodies(3, 4)


def test_a_busy_broker_is_asked_again(mq_offsetctl, rocketmq, billing, mq_tap):
    """A request that the broker does not know stands in for one that it turned away."""
    busy = []

    def say_busy(chunk):
        busy.extend([chunk] * chunk.count(b'"code":3,'))
        return chunk.replace(b'"code":3,', b'"code":2,')

    mq_offsetctl.settings |= mq_tap.settings
    mq_tap.before_first_commit("broker-a", lambda chunk: chunk.replace(COMMIT, b'"code": 99,'))
    mq_tap.brokers["broker-a"].on_response = say_busy

    assert mq_offsetctl("reconcile").state("replay") == "Applied"
    assert busy
    assert rocketmq.committed(*billing) == [3] * 4


def frame(body=b"", **header):
    text = json.dumps({"code": 0, "flag": 1, "opaque": 0, **header}).encode()
    return struct.pack(">II", 4 + len(text) + len(body), len(text)) + text + body


BAD_REPLIES = {
    "claims 2147483647 bytes": b"\x7f\xff\xff\xff",
    "is this a RocketMQ": b"HTTP/1.1 400 Bad Request\r\n\r\n",
    "header cannot be read": b"\0\0\0\x08\0\xff\xff\xffabcd",
    "answers no request": frame(opaque=12345),
    "cut short": frame(b'{"subscriptionGroupTable":{"a":{'),
    "cannot read subscriptionGroupTable": frame(b"{}"),
    "no answer in time": frame(b"{}")[:-1],
}


def test_a_bad_reply_fails_its_own_cluster_alone(mq_offsetctl, repo, rocketmq, billing, mq_tap):
    group, topic = billing
    other = rocketmq.group({topic: 4})
    mq_offsetctl.config["clusters"]["bad"] = {"rocketmq": rocketmq.settings(**mq_tap.settings)}
    mq_offsetctl.config["timeout"] = "8s"
    repo.merge(reset("unlucky", other, "earliest", cluster="bad"))

    for complaint, reply in BAD_REPLIES.items():
        mq_tap.answer_with("broker-b", reply)
        result = mq_offsetctl("plan", code=1)

        assert result.state("unlucky") == "Waiting/ClusterUnreachable"
        assert complaint in result["unlucky"]["message"]
        assert result.state("replay") == "Ready"

    mq_tap.brokers["broker-b"].on_response = lambda chunk: None
    assert mq_offsetctl("reconcile", code=1).state("replay") == "Applied"
    assert rocketmq.committed(other, topic) == [4] * 4
