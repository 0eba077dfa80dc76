"""The page of `run`, in Chromium."""

import pytest

from harness import eventually, unique
from harness.lag import ODD_NAME
from harness.manifests import recovery, reset

pytestmark = pytest.mark.threads

SIDEWAYS = "document.documentElement.scrollWidth - arguments[0]"
BACKGROUND = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
LOADED = "performance.getEntriesByType('resource').map((entry) => entry.name)"


def test_the_page_shows_groups_and_requests_as_they_change(watched, kafka, repo, browser):
    topic = watched.topic(100)
    fine, lost = watched.group({topic: [100]}), watched.group({topic: [120]})
    visible = ODD_NAME.replace("\x1b", "")  # A manifest may not name what a reviewer cannot see.
    odd = watched.group({topic: [90]}, name=unique() + visible + "x" * 100)
    watched.start()
    browser.emulate(1280, 900)
    browser.open(watched.url)

    def shows(selector, expected):
        def check():
            assert browser.texts(selector) == expected
            return True

        eventually(check)

    shows(".group h3", [lost, odd, fine])
    shows(".group summary .badge", ["DataLost", "Stopped", "Healthy"])

    why = "<script>alert(1)</script>"
    repo.merge(
        reset("replay", odd, {"offset": 40}, reason=why), reset("far", fine, {"offset": 500})
    )
    shows(".resource .badge", ["Blocked · OutOfRange", "Applied"])
    shows(".group:nth-child(2) .chart .reset", ["replay"])
    assert why in browser.texts(".resource .says")
    browser.click(".resource:nth-child(2) summary")
    shows(
        ".resource[open] :is(th, td)", ["Partition", "Backup", "Target", f"{topic}/0", "90", "40"]
    )
    browser.click(".group:nth-child(2) summary")
    shows(".group[open] td:nth-child(3)", ["60"])
    kafka.produce(topic, 1)
    shows(".group[open] td:nth-child(3)", ["61"])

    assert min(browser.evaluate(BACKGROUND)) > 200
    browser.emulate(360, 740, "dark")
    assert max(browser.evaluate(BACKGROUND)) < 50
    assert browser.evaluate(SIDEWAYS, 360) == 0

    browser.type("#search", "ONERROR")
    shows(".group h3", [odd])
    browser.click('button[data-key="DataLost"]')
    shows("#groups-note", ["No groups to show."])

    assert browser.texts("body :is(img, script)") == []
    assert all(url.startswith(f"{watched.url}/page/") for url in browser.evaluate(LOADED))
    assert browser.complaints() == []
    watched.stop()
    eventually(lambda: browser.texts("#offline:not([hidden])"))


def test_the_page_shows_how_far_a_recovery_got(watched, kafka, repo, receiver, browser):
    group, letters = watched.group({watched.topic(): [0]}), watched.topic(10)
    kafka.allow(watched.user, "group", f"{group}-dlq-recovery", "read")
    receiver.respond = lambda request: 400 if request.body == b"6" else 200
    watched.offsetctl.config["hooks"] = {"retry": {"url": receiver.url}}
    repo.merge(recovery("letters", group, topic=letters, deliver={"hook": "retry"}))
    watched.start()
    browser.open(watched.url)
    eventually(lambda: browser.texts(".resource .badge") == ["Failed · DeliveryFailed"])
    assert "6 of 10 records delivered" in browser.texts(".resource .meta")
    assert browser.evaluate("document.querySelector('progress').position") == 0.6
    watched.stop()


def test_a_reset_that_left_its_consumers_stopped_is_red(watched, kafka, repo, receiver, browser):
    topic = watched.topic(10)
    group = watched.group({topic: [10]})
    receiver.respond = lambda request: 200 if request.path == "/stop" else 503
    hook = {name: {"url": f"{receiver.url}/{name}"} for name in ("stop", "start")}
    watched.offsetctl.config["hooks"] = {"app": hook}
    repo.merge(reset("replay", group, {"offset": 4}, drain={"hook": "app"}))
    with kafka.consumer(group, topic, paused=True):
        watched.start()
        receiver.wait_for(1)
    browser.open(watched.url)
    eventually(lambda: browser.texts(".resource .badge") == ["Applied · RestartFailed"])
    assert browser.texts('.resource[data-tone="red"] .badge[data-tone="red"]')
