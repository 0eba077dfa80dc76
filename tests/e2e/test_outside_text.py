"""What a hook answers and what a record holds stay out of the ledger, reports and chat."""

import pytest

from harness.redis import Redis
from harness.repository import LEDGER, git

CARD = "card4111111111111111"


@pytest.fixture
def everything_shown(offsetctl, repo, slack):
    """Gives all that has gone into git and chat, and that the reports print now."""
    offsetctl.config["notify"] = [{"name": "chat", "type": "slack", "url": slack.hook}]

    def collect():
        assert slack.messages
        runs = [("plan", "-o", "markdown"), ("plan", "-o", "json"), ("status", "r")]
        reports = [offsetctl.run(*each, code=None).stdout for each in runs]
        return "\n".join([git(repo.remote, "log", "-p", LEDGER), *slack.messages, *reports])

    return collect


@pytest.mark.parametrize(("kind", "status"), [("url", "HTTP 400"), ("exec", "status 3")])
def test_a_hook_that_quotes_the_value(offsetctl, letters, receiver, everything_shown, kind, status):
    receiver.respond = lambda request: (400, b"cannot parse " + request.body)
    ways = {"url": receiver.url, "exec": ["sh", "-c", "cat >&2; exit 3"]}
    offsetctl.config["hooks"] = {"retry": {kind: ways[kind]}}
    letters.park([{"value": CARD}])
    letters.merge(deliver={"hook": "retry"})

    failed = offsetctl("reconcile", code=1)

    assert status in failed["r"]["message"] and CARD in failed.stderr
    assert CARD not in failed.stdout + everything_shown()


def test_redis_that_quotes_the_key(offsetctl, letters, receiver, everything_shown, tmp_path):
    letters.park([{"key": CARD, "value": "v"}])
    letters.merge(deliver={"hook": "retry"}, unblock={"hook": "flags"})
    with Redis(tmp_path, "--rename-command", "DEL", "HIDDEN") as redis:
        flags = {"redis": {"url": redis.url, "del": "blocked:{key}"}}
        offsetctl.config["hooks"] = {"retry": {"url": receiver.url}, "flags": flags}

        failed = offsetctl("reconcile", code=1)

    assert failed.state("r") == "Failed/UnblockFailed" and CARD in failed.stderr
    assert CARD not in failed.stdout + everything_shown()


def test_a_drain_hook_that_refuses(offsetctl, billing, repo, switch, everything_shown):
    switch.respond = lambda request: (400, f"cannot {request.path}: {CARD}")
    repo.merge(billing.reset("earliest", "r", drain={"hook": "app"}))

    with billing.consumer(paused=True):
        failed = offsetctl("reconcile", code=1)

    assert "HTTP 400" in failed["r"]["message"] and CARD in failed.stderr
    assert CARD not in failed.stdout + everything_shown()


def test_a_token_command_that_fails(offsetctl, kafka, billing, repo, everything_shown):
    script = f"echo {CARD} >&2; exit 7"
    login = {
        "kafka": kafka.properties("SASL", "OAUTHBEARER"),
        "oauth": {"exec": ["sh", "-c", script]},
    }
    offsetctl.config["clusters"]["test"] = login
    repo.merge(billing.reset("earliest", "r"))

    failed = offsetctl("reconcile", code=1)

    assert "status 7" in failed["r"]["message"] and CARD in failed.stderr
    assert CARD not in failed.stdout + everything_shown()


@pytest.mark.parametrize(
    ("deliver", "state"),
    [({"hook": "retry"}, "Applied"), ({"republish": "original"}, "Blocked/UnknownTopic")],
)
def test_headers_that_name_no_topic_and_no_class(
    offsetctl, letters, receiver, everything_shown, deliver, state
):
    offsetctl.config["hooks"] = {"retry": {"url": receiver.url}}
    odd = {"x-original-topic": CARD, "x-exception-fqcn": f"Declined {CARD}"}
    usual = {"x-original-topic": letters.main, "x-exception-fqcn": "shop.Declined"}
    foreign = {"kafka_dlt-original-consumer-group": CARD}
    letters.park([{"value": "v", "headers": each} for each in (odd, usual, usual, foreign)])
    letters.merge(deliver=deliver)

    result = offsetctl("reconcile", code=None)

    assert result.state("r") == state
    assert CARD not in result.stdout + everything_shown()
    backlog, unknown = result["r"]["backlog"], {"name": "(unknown)", "count": 1}
    assert backlog["origins"] == [{"name": letters.main, "count": 2}, unknown]
    assert backlog["errors"] == [{"name": "shop.Declined", "count": 2}, unknown]
