"""What the reports say of a recovery that is planned, stopped, resumed or called off."""

import re

import pytest
import yaml

pytestmark = pytest.mark.threads

RETRY = {"deliver": {"hook": "retry"}}


@pytest.fixture
def config(config, receiver):
    return config | {"hooks": {"retry": {"url": receiver.url}}}


@pytest.fixture
def stopped(offsetctl, letters, receiver):
    """The result of a recovery of ten letters that skipped one, delivered five, and then failed."""
    letters.park("aaaaaaaaaa")
    receiver.respond = lambda request: 422 if request.body == b"a6" else 200
    letters.merge(**RETRY, skip=[{"partition": 0, "offset": 2}])
    return offsetctl("reconcile", code=1)


def figures(resource):
    """(replayed, skipped), which its rows must add up to."""
    totals = resource["replayed"], resource["skipped"]
    rows = resource["partitions"]
    assert tuple(sum(row[key] for row in rows) for key in ("replayed", "skipped")) == totals
    return totals


def printed_rows(text):
    """(replayed, skipped) of each row in a table of partitions."""
    return [tuple(map(int, row)) for row in re.findall(r"\d\.\.\d+ +(\d+) +(\d+)", text)]


def test_the_rows_count_letters(offsetctl, letters):
    letters.park("abc", "de")
    letters.merge(**RETRY, skip=[{"partition": 1, "offset": 0}])

    assert figures(offsetctl("plan")["r"]) == (4, 1)
    assert printed_rows(offsetctl.run("plan").stdout) == [(3, 0), (1, 1)]
    assert figures(offsetctl("reconcile")["r"]) == (4, 1)
    assert printed_rows(offsetctl.run("status", "r").stdout) == [(3, 0), (1, 1)]


def test_a_resumed_one_plans_what_is_left_and_reports_the_whole(offsetctl, receiver, stopped):
    assert figures(stopped["r"]) == (5, 1)
    receiver.respond = lambda _: 200

    assert "delivers 5" not in offsetctl.run("resolve", "r", "--as", "retry").stdout
    assert figures(offsetctl("plan")["r"]) == (4, 0)
    assert figures(offsetctl("reconcile")["r"]) == (9, 1)


@pytest.mark.parametrize("waiting", [False, True], ids=["failed", "waiting"])
def test_one_that_is_called_off_says_what_it_delivered(offsetctl, letters, kafka, stopped, waiting):
    if waiting:
        offsetctl.run("resolve", "r", "--as", "retry")
        with kafka.consumer(letters.group, letters.main):
            assert offsetctl("reconcile", code=None).state("r") == "Waiting/GroupActive"

    said = offsetctl.run("resolve", "r", "--as", "skipped").stdout

    assert "delivered 5 records, skipped 1" in said and "replayed 5 records, skipped 1" in said
    ended = offsetctl("status", "r")["r"]
    assert (figures(ended), ended["backlog"]["records"]) == ((5, 1), 9)


def test_the_failure_gives_the_line_that_gets_past_the_letter(offsetctl, letters, receiver):
    letters.park("a", "bcd")
    receiver.respond = lambda request: 422 if request.body == b"c1" else 200
    letters.merge(**RETRY)

    message = offsetctl("reconcile", code=1)["r"]["message"]

    assert "`--as skipped` ends the whole recovery, with 2 dead letters undelivered" in message
    letters.merge(**RETRY, **yaml.safe_load(re.search("`(skip: .*?)`", message)[1]))
    assert figures(offsetctl("reconcile")["r"]) == (3, 1)
