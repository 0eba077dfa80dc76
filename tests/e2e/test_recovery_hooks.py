"""Dead letters delivered through a hook, with their keys unblocked."""

import sys
import threading

import pytest

from harness import eventually
from harness.certificates import Authority
from harness.dead_letters import Pause, bodies
from harness.manifests import reset
from harness.process import free_port
from harness.redis import Redis

pytestmark = pytest.mark.threads

HOOKS = {"deliver": {"hook": "retry"}, "unblock": {"hook": "flags"}}
WAIT = ("reconcile", "--wait", "2m")


@pytest.fixture
def config(config, receiver, redis):
    flags = {"redis": {"url": redis.url, "del": "blocked:{key}"}}
    return config | {"hooks": {"retry": {"url": receiver.url}, "flags": flags}}


def test_each_flag_stays_until_its_keys_last_record(offsetctl, letters, receiver, redis):
    letters.park("abacb")
    redis.block(*"abcz")
    seen = []
    receiver.respond = lambda _: seen.append("".join(redis.blocked())) or 204
    letters.merge(**HOOKS)

    result = offsetctl("reconcile")

    assert (result.state("r"), result["r"]["replayed"]) == ("Applied", 5)
    assert bodies(receiver) == ["a0", "b1", "a2", "c3", "b4"]
    assert seen == ["abcz", "abcz", "abcz", "bcz", "bz"]
    assert (redis.blocked(), letters.progress()) == (["z"], [5])
    headers = receiver.requests[2].headers
    assert headers["Idempotency-Key"].startswith(f"{letters.topic}/0/2/")
    assert headers["Offsetctl-Key"] == "a"

    letters.park("z")
    assert offsetctl("reconcile").state("r") == "Applied"
    assert len(receiver.requests) == 5
    letters.merge("next", **HOOKS)
    assert offsetctl("reconcile")["next"]["replayed"] == 1
    assert (bodies(receiver)[5:], redis.blocked()) == (["z5"], [])


def test_the_plan_sums_up_the_backlog_and_shows_no_value(offsetctl, letters, receiver, repo):
    def letter(key, origin, error, time):
        headers = {"x-original-topic": origin, "x-exception-fqcn": error}
        headers["x-exception-message"] = "bad card 4111-private"
        return {"key": key, "value": "4111-private", "headers": headers, "timestamp": time}

    letters.park(
        [
            letter("a", letters.main, "Timeout", 1766566800000),
            letter("b", "fees", "Npe", 1766566860000),
        ],
        [
            letter("c", letters.main, "Timeout", 1766566920000),
            letter("c", letters.main, "Npe", 1766566980000),
        ],
    )
    letters.merge(**HOOKS, skip=[{"partition": 0, "offset": 1}])
    head = repo.ledger_head()

    planned = offsetctl("plan")["r"]

    assert (planned["phase"], planned["replayed"], planned["skipped"]) == ("Ready", 3, 1)
    assert (planned["backlog"]["records"], planned["backlog"]["keys"]) == (3, 3)
    for output in ("table", "markdown", "json"):
        shown = offsetctl.run("plan", "-o", output).stdout
        assert all(part in shown for part in (letters.main, "Timeout", "2025-12-24T09:00:00Z"))
        assert "private" not in shown
    assert (receiver.requests, letters.progress(), repo.ledger_head()) == ([], [None] * 2, head)


def test_a_failure_keeps_the_key_blocked_until_the_record_is_skipped(
    offsetctl, letters, receiver, redis
):
    letters.park("kaabbxccdk")
    redis.block(*"kabxcd")
    receiver.respond = lambda request: (422, "no such order") if request.body == b"x5" else 200
    letters.merge(**HOOKS)

    failed = offsetctl("reconcile", code=1)

    assert (failed.state("r"), failed["r"]["replayed"]) == ("Failed/DeliveryFailed", 5)
    assert "partition 0 offset 5" in failed["r"]["message"]
    assert "HTTP 422" in failed["r"]["message"] and "no such order" in failed.stderr
    assert bodies(receiver) == ["k0", "a1", "a2", "b3", "b4", *["x5"] * 4]
    assert (redis.blocked(), letters.progress()) == (list("cdkx"), [5])

    receiver.requests.clear()
    assert offsetctl("reconcile", code=1).state("r") == "Failed/DeliveryFailed"
    letters.merge(**HOOKS, skip=[{"partition": 0, "offset": 5}])
    done = offsetctl("reconcile")
    assert (done.state("r"), done["r"]["replayed"], done["r"]["skipped"]) == ("Applied", 9, 1)
    assert bodies(receiver) == ["c6", "c7", "d8", "k9"]
    assert (redis.blocked(), letters.progress()) == ([], [10])


def test_a_failed_unblock_commits_nothing_of_its_record(offsetctl, letters, receiver, redis):
    letters.park("abab")
    redis.block(*"ab")
    redis("ACL", "SETUSER", "default", "-del")
    letters.merge(**HOOKS)

    failed = offsetctl("reconcile", code=1)

    assert failed.state("r") == "Failed/UnblockFailed"
    assert "offset 2" in failed["r"]["message"] and "NOPERM" in failed["r"]["message"]
    assert (bodies(receiver), letters.progress()) == (["a0", "b1", "a2"], [2])

    redis("ACL", "SETUSER", "default", "+del")
    offsetctl.run("resolve", "r", "--as", "retry")
    done = offsetctl("reconcile")
    assert (done.state("r"), done["r"]["replayed"]) == ("Applied", 4)
    assert (bodies(receiver)[3:], redis.blocked()) == (["a2", "b3"], [])


def test_skip_gets_past_a_key_that_no_command_can_be_given(offsetctl, letters, tmp_path):
    log = tmp_path / "calls"
    command = {"exec": ["sh", "-c", f"cat >> {log}"]}
    offsetctl.config["hooks"] = {"retry": command, "flags": command}
    letters.park([{"key": b"\xff" * 45_000, "value": "v"}, "a"])
    letters.merge(**HOOKS, skip=[{"partition": 0, "offset": 0}])

    done = offsetctl("reconcile")

    assert (done.state("r"), log.read_text(), letters.progress()) == ("Applied", "a1a", [2])
    assert "did not unblock 1 key" in " ".join(done["r"]["warnings"])
    assert "partition 0 offset 0 stays blocked" in done.stderr


def test_an_idempotency_key_is_repeated_only_for_the_same_letter(
    offsetctl, letters, kafka, receiver
):
    letter = {"value": "v", "timestamp": 1766566800000}
    letters.park([letter])
    for name in ("first", "again"):
        letters.merge(name, deliver={"hook": "retry"}, recoveryGroup=f"{letters.group}-{name}")
        offsetctl("reconcile")
    kafka.delete_topic(letters.topic)
    kafka.topic(name=letters.topic)
    letters.park([letter])
    letters.merge("recreated", deliver={"hook": "retry"})
    offsetctl("reconcile")

    first, again, recreated = (each.headers["Idempotency-Key"] for each in receiver.requests)
    assert first == again != recreated


def test_a_key_in_several_partitions_goes_by_time(offsetctl, letters, receiver, redis):
    def at(second):
        return {"key": "k", "value": str(second), "timestamp": 1766566800000 + second * 1000}

    letters.park([at(2), at(4)], [at(1), at(3), at(5)])
    redis.block("k")
    seen = []
    receiver.respond = lambda _: seen.append(redis.blocked()) or 200
    letters.merge(**HOOKS)

    offsetctl("reconcile")

    assert (bodies(receiver), seen, redis.blocked()) == (list("12345"), [["k"]] * 5, [])


def test_partitions_go_side_by_side_on_kept_connections(offsetctl, letters, receiver):
    letters.park("aaaa", "bbbb", "cccc")
    together, connections = threading.Barrier(3), set()

    def respond(request):
        connections.add(threading.current_thread())  # The receiver has one for each.
        if request.body.endswith(b"0"):
            together.wait(60)
        return 200

    receiver.respond = respond
    letters.merge(deliver={"hook": "retry"})

    assert offsetctl("reconcile")["r"]["replayed"] == 12
    assert (len(receiver.requests), len(connections)) == (12, 3)


def test_a_key_is_data_to_commands(offsetctl, letters, tmp_path):
    log, key = tmp_path / "calls", "$(exit 1); 'é\r\n"
    script = (
        "import os, sys; e = os.environ; print(repr((e['OFFSETCTL_ACTION'], e.get('OFFSETCTL_KEY'),"
        " e.get('OFFSETCTL_NULL_VALUE'), sys.stdin.buffer.read())), file=open(sys.argv[1], 'a'))"
    )
    command = {"exec": [sys.executable, "-ISc", script, log]}
    offsetctl.config["hooks"] = {"retry": command, "flags": command}
    letters.park([{"key": key, "value": b"\0\xff"}, {"key": None, "value": None}])
    letters.merge(**HOOKS)

    offsetctl("reconcile")

    calls = [
        ("deliver", key, None, b"\0\xff"),
        ("unblock", key, None, key.encode()),
        ("deliver", None, "true", b""),
    ]
    assert log.read_text().splitlines() == list(map(repr, calls))


def test_a_url_unblocks_in_a_manifest_from_new(offsetctl, letters, receiver, repo):
    offsetctl.config["hooks"]["flags"] = {"url": f"{receiver.url}/unblock"}
    letters.park("aba")
    flags = ("-g", letters.group, "-t", letters.topic, "--deliver", "retry", "--unblock", "flags")
    repo.merge(files={"r.yaml": offsetctl.run("new", "recovery", *flags).stdout})

    offsetctl("reconcile")

    calls = [(request.path, request.body.decode()) for request in receiver.requests]
    assert calls == [("/", "a0"), ("/", "b1"), ("/unblock", "b"), ("/", "a2"), ("/unblock", "a")]
    assert len({request.headers["Idempotency-Key"] for request in receiver.requests}) == 5


def test_redis_with_tls_a_password_and_a_set(offsetctl, letters, tmp_path):
    authority, port, key = Authority(tmp_path / "ca"), free_port(), b"a b\r\n\0{key}%s"
    certificate, private = authority.issue("redis")
    options = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", private]
    with Redis(tmp_path, *options, "--tls-auth-clients", "no") as secure:
        secure("ACL", "SETUSER", "flags", "on", ">flag-password", "~blocked", "+srem", "+select")
        secure("SADD", "blocked", "other", last=key, database=2)
        settings = {"url": f"rediss://127.0.0.1:{port}/2", "srem": "blocked"}
        settings |= {"username": "flags", "password": "flag-password", "caFile": authority.ca_file}
        offsetctl.config["hooks"]["flags"] = {"redis": settings}
        letters.park([{"key": key, "value": "v"}])
        letters.merge(**HOOKS)

        offsetctl("reconcile")

        assert secure("SMEMBERS", "blocked", database=2) == ["other"]


def test_a_main_group_that_wakes_pauses_it(offsetctl, letters, kafka, receiver, redis):
    letters.park("akb")
    redis.block(*"akb")
    receiver.respond = pause = Pause(b"k1")
    letters.merge(**HOOKS)
    running = offsetctl.start(*WAIT, "-o", "json")
    pause.wait(running)

    with kafka.consumer(letters.group, letters.main):
        letters.park("k")
        pause.release()
        running.until(lambda: offsetctl("status", code=None).state("r") == "Waiting/GroupActive")
        assert (redis.blocked(), letters.progress()) == (["b", "k"], [1])
        assert bodies(receiver) == ["a0", "k1"]

    assert running.wait(code=0)["r"]["replayed"] == 4
    assert (bodies(receiver)[2:], redis.blocked()) == (["k1", "b2", "k3"], [])


def test_a_key_that_is_parked_again_stays_blocked(offsetctl, letters, receiver, redis):
    letters.park("ka")
    redis.block(*"ka")
    receiver.respond = lambda request: (request.body == b"k0" and letters.park("k")) or 200
    letters.merge(**HOOKS)

    done = offsetctl("reconcile")

    assert (bodies(receiver), redis.blocked(), letters.progress()) == (["k0", "a1"], ["k"], [2])
    assert any("1 key" in warning for warning in done["r"]["warnings"])


def test_an_answer_that_quotes_the_hooks_url_gives_no_secret_away(offsetctl, letters, receiver):
    letters.park("a")
    offsetctl.config["hooks"]["quoting"] = {"url": f"{receiver.url}/retry/s3cr3t-in-the-path"}
    receiver.respond = lambda _: (404, "Cannot POST /retry/s3cr3t-in-the-path")
    letters.merge(deliver={"hook": "quoting"})

    log = offsetctl("reconcile", code=1).stderr

    assert "HTTP 404: Cannot POST /retry/***" in log and "s3cr3t" not in log


def test_a_slow_hook_holds_up_no_other_resource(offsetctl, letters, kafka, receiver, repo):
    letters.park("ab")
    receiver.respond = pause = Pause(b"a0")
    offsetctl.config["hooks"]["retry"]["timeout"] = "2m"
    letters.merge(**HOOKS)
    running = offsetctl.start(*WAIT, "-o", "json")
    pause.wait(running)
    topic = kafka.topic(5)
    other = kafka.group({topic: [5]})

    repo.merge(reset("other", other, "earliest"), reset("same", letters.group, "latest"))

    running.until(lambda: kafka.committed(other, topic) == [0])
    eventually(lambda: offsetctl("status", code=None).state("same") == "Blocked/Conflict")
    assert bodies(receiver) == ["a0"]
    pause.release()
    done = running.wait(code=0)
    assert {done.state(name) for name in done.names} == {"Applied"}


def test_one_of_two_replicas_delivers(offsetctl, letters, receiver):
    letters.park("abc" * 40)
    offsetctl.config["applyTimeout"] = "4s"
    letters.merge(**HOOKS, rate=40)

    replicas = [each.start(*WAIT, "-o", "json") for each in (offsetctl, offsetctl.replica())]

    assert [each.wait(code=0)["r"]["replayed"] for each in replicas] == [120, 120]
    assert bodies(receiver) == [f"{key}{offset}" for offset, key in enumerate("abc" * 40)]


def test_nothing_is_sent_while_the_lease_cannot_be_renewed(offsetctl, letters, receiver, repo):
    letters.park("ab")
    offsetctl.config["applyTimeout"] = "2s"
    receiver.respond = pause = Pause(b"a0")
    letters.merge(**HOOKS)
    running = offsetctl.start(*WAIT)
    pause.wait(running)

    away = repo.remote.rename(repo.remote.with_name("away"))
    threading.Event().wait(1.5)  # Half of applyTimeout must pass.
    pause.release()
    threading.Event().wait(1)
    assert (bodies(receiver), letters.progress()) == (["a0"], [0])

    away.rename(repo.remote)
    running.wait(code=0)
    assert (bodies(receiver), letters.progress()) == (["a0", "b1"], [2])


def test_deleting_the_manifest_stops_it(offsetctl, letters, receiver, repo):
    letters.park("a" * 1000)
    letters.merge(**HOOKS, rate=10)
    running = offsetctl.start(*WAIT, "-o", "json")
    receiver.wait_for(2)

    repo.merge(files={"r.yaml": None})

    result = running.wait(code=0)
    assert result.state("r") == "Cancelled"
    assert [result["r"]["replayed"]] == letters.progress() == [len(receiver.requests)]


def test_retention_that_passes_the_progress_needs_a_decision(
    offsetctl, letters, kafka, receiver, redis, repo
):
    letters.park("abab")
    redis.block(*"ab")
    kafka.group({letters.topic: [1]}, name=letters.recovery_group)
    kafka.delete_records(letters.topic, [3])
    letters.merge(**HOOKS)

    blocked = offsetctl("reconcile", code=1)

    assert blocked.state("r") == "Blocked/OutOfRange"
    assert "2 dead letters" in blocked["r"]["message"]
    assert (receiver.requests, redis.blocked()) == ([], ["a", "b"])

    repo.merge(reset("accept-the-loss", letters.recovery_group, "earliest"))
    eventually(lambda: offsetctl("reconcile", code=None).state("r") == "Applied")
    assert (bodies(receiver), redis.blocked()) == (["b3"], ["a"])


def test_mistakes_are_refused_before_anything_is_stopped(offsetctl, letters, kafka, receiver, repo):
    letters.park("abc")
    hooks = offsetctl.config["hooks"]
    hooks["app"] = {"stop": {"url": receiver.url}, "start": {"url": receiver.url}}
    hooks["missing"] = {"exec": ["no-such-program"]}
    busy = kafka.group({letters.main: [0]})
    cases = {
        "UnknownTopic": {"topic": f"{letters.topic}x"},
        "UnknownPartition": {"skip": [{"partition": 1, "offset": 0}]},
        "OutOfRange": {"skip": [{"partition": 0, "offset": 3}]},
        "LimitExceeded": {"limits": {"maxReplayed": 2}},
        "HookFailed": {"unblock": {"hook": "missing"}},
        "UnknownHook": {"deliver": {"hook": "flags"}},
        "Conflict": {"recoveryGroup": busy},
    }
    for name, spec in cases.items():
        manifest = letters.manifest(name, **(HOOKS | spec), drain={"hook": "app"})
        manifest["spec"]["group"] = kafka.group({letters.main: [0]})
        repo.write(manifest)
    repo.merge()

    with kafka.consumer(busy, letters.main):
        result = offsetctl("reconcile", code=1)

    assert {name: result.state(name) for name in cases} == {n: f"Blocked/{n}" for n in cases}
    assert all(result[name]["message"].startswith(f"{name}.yaml:") for name in cases)
    assert receiver.requests == []
