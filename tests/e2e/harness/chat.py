"""Stand-ins for Slack's incoming webhooks and a Teams workflow, with their documented limits."""

import json
import time

import pytest

from harness.receiver import Receiver


class Slack(Receiver):
    """`messages` holds the text of each one that it took, block by block."""

    def __init__(self):
        super().__init__()
        self.hook = f"{self.url}/services/T01/B02/slack-secret-8c2e"
        self.messages, self.closed_until, self.too_early = [], 0, 0
        self.respond = self._respond

    def throttle(self, seconds):
        """Tells the next sender to come back later, and counts those that come too early."""

        def refuse(_):
            self.closed_until, self.respond = time.monotonic() + seconds, self._respond
            return 429, "rate_limited", {"Retry-After": seconds}

        self.respond = refuse

    def _respond(self, request):
        if self.url + request.path != self.hook:
            return 404, "no_service"
        if time.monotonic() < self.closed_until:
            self.too_early += 1
            return 429, "rate_limited", {"Retry-After": 1}
        blocks = request.json["blocks"]
        texts = [block["text"]["text"] for block in blocks]
        limits = [{"header": 150, "section": 3000}[block["type"]] for block in blocks]
        if not request.json.get("text"):
            return 400, "no_text"
        if len(blocks) > 50 or not all(0 < len(t) <= n for t, n in zip(texts, limits, strict=True)):
            return 400, "invalid_blocks"
        if len(json.dumps(blocks, ensure_ascii=False)) > 13000:
            return 400, "msg_blocks_too_long"
        self.messages.append("\n".join(texts))
        return 200, "ok"


class Teams(Receiver):
    """Like a workflow it answers 202 to anything; `messages` has only the cards that would show."""

    def __init__(self):
        super().__init__()
        self.hook = f"{self.url}/workflows/1/invoke?sig=teams-secret-41aa"
        self.messages = []
        self.respond = self._respond

    def _respond(self, request):
        (attachment,) = request.json["attachments"]
        is_card = attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        if is_card and len(request.body) <= 21000 and len(self.messages) < 25:
            runs = [run for block in attachment["content"]["body"] for run in block["inlines"]]
            self.messages.append("\n".join(run["text"] for run in runs))
        return 202


@pytest.fixture
def slack():
    with Slack() as server:
        yield server


@pytest.fixture
def teams():
    with Teams() as server:
        yield server
