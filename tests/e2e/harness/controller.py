"""`offsetctl run`, seen from outside: its routes, its metrics and what it puts in the ledger."""

import hmac
import http.client
import json
import re
import signal

import pytest

from harness.repository import LEDGER, git

SECRET = "webhook-secret-41d8"


def signature(body, secret=SECRET):
    return {
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    }


class Controller:
    """Starts it on a free port. `repo` is the Repository that has its ledger."""

    def __init__(self, offsetctl, repo, *arguments, **options):
        self.offsetctl, self.repo = offsetctl, repo
        self.process = offsetctl.start("run", "--listen", "127.0.0.1:0", *arguments, **options)
        self.until = self.process.until
        listening = re.compile(r"listening on (http://127\.0\.0\.1:(\d+))")
        self.url, port = self.until(lambda: listening.search(self.log), interval=0.02).groups()
        self.port = int(port)

    @property
    def log(self):
        return self.process.log

    def request(self, path, body=None, headers=None):
        """(status, text) of a GET, or with a body of a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        finally:
            connection.close()

    def push(self, ref="refs/heads/main", secret=SECRET):
        """Sends a push webhook as GitHub does."""
        body = json.dumps({"ref": ref}).encode()
        return self.request("/webhook", body, {"X-GitHub-Event": "push", **signature(body, secret)})

    def metric(self, name, /, **labels):
        """The sum of the series that have these labels."""
        wanted = [f'{key}="{value}"' for key, value in labels.items()]
        series = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.request("/metrics")[1], re.M)
        return sum(float(value) for have, value in series if all(each in have for each in wanted))

    def wait_until_ready(self):
        self.until(lambda: self.request("/readyz")[0] == 200)
        return self

    def wait_for_passes(self, count, kind="fetch"):
        before = self.metric("offsetctl_passes_total", kind=kind)
        self.until(lambda: self.metric("offsetctl_passes_total", kind=kind) >= before + count)

    def wait_for(self, name, state):
        """A resource's record, once it is in a state such as "Applied" or "Waiting/Draining"."""

        def reached():
            found = record(self.repo, name)
            now = found and "/".join(filter(None, (found["phase"], found["reason"])))
            assert now == state, found
            return found

        return self.until(reached, 60)

    def reload(self):
        """Writes the config, sends SIGHUP, and says whether the new one was taken."""
        seen = len(self.log)
        self.offsetctl.write_config()
        self.process.signal(signal.SIGHUP)
        verdict = re.compile("(reloaded the config)|keeping the old config")
        return bool(self.until(lambda: verdict.search(self.log, seen))[1])

    def stop(self, code=0):
        self.process.signal(signal.SIGTERM)
        return self.process.wait(code=code)


def _paths(repo):
    return git(repo.remote, "ls-tree", "-r", "--name-only", LEDGER).splitlines()


def record(repo, name):
    """What the ledger has on a resource, or None."""
    for path in _paths(repo):
        if path.endswith(f"/{name}.json") and not path.startswith(("holds/", "clusters/")):
            return json.loads(git(repo.remote, "show", f"{LEDGER}:{path}"))
    return None


def holds(repo):
    """The hooks whose consumers the ledger has as stopped."""
    return [path[6:-5] for path in _paths(repo) if path.startswith("holds/")]


@pytest.fixture
def start(offsetctl, repo):
    """start() gives a Controller. It has passes only when it has a reason to, or on push(), unless
    the test sets `interval`. start(replica) runs another installation."""
    offsetctl.config |= {"interval": "1h", "forge": {"type": "github", "webhookSecret": SECRET}}
    return lambda runner=offsetctl, *arguments, **options: Controller(
        runner, repo, *arguments, **options
    )
