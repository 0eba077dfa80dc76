"""A consumer that a drain hook can stop and start."""

import threading

import pytest

from harness import eventually
from harness.receiver import Receiver


class Application:
    """Keeps one member in the group of each subject while should_run() is true. They hold their
    partitions and read nothing, so that only the controller moves an offset."""

    def __init__(self, should_run, *subjects):
        self._should_run, self._subjects = should_run, subjects
        self._ending, self._failure = threading.Event(), None
        self.members = []
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()
        self.wait_until(running=True)

    def _supervise(self):
        try:
            while not self._ending.wait(0.05):
                if not self._should_run():
                    self._leave()
                elif not self.members:
                    self.members = [each.consumer(paused=True) for each in self._subjects]
        except Exception as failure:
            self._failure = failure

    def _leave(self):
        for member in self.members:
            member.stop()
        self.members = []

    def wait_until(self, *, running):
        eventually(lambda: self._failure or bool(self.members) == running)
        assert not self._failure

    def close(self):
        self._ending.set()
        self._thread.join()
        self._leave()
        assert not self._failure


@pytest.fixture
def application(kafka):
    """application(should_run, *subjects) gives an Application that ends with the test."""
    started = []

    def start(*arguments):
        started.append(Application(*arguments))
        return started[-1]

    yield start
    for each in started:
        each.close()


class Switch(Receiver):
    """The server behind a hook's two URLs. It answers 503 to the calls named in `refusing`, and
    while `deaf` it accepts a stop and does nothing."""

    def __init__(self):
        super().__init__()
        self.on, self.deaf, self.refusing = True, False, set()
        self.hook = {verb: {"url": f"{self.url}/{verb}"} for verb in ("stop", "start")}
        self.respond = self.obey

    @property
    def calls(self):
        return [request.path[1:] for request in self.requests]

    def obey(self, request):
        if request.path[1:] in self.refusing:
            return 503, "the platform is down"
        self.on = request.path == "/start" or self.deaf
        return 204


@pytest.fixture
def switch(config):
    """A Switch, as the hook "app"."""
    with Switch() as server:
        config["hooks"] = {"app": server.hook}
        yield server
