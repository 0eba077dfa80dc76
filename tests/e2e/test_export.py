"""`export`, and the CSV that it shares with kafka-consumer-groups."""

import csv
import io
import os
import subprocess

import pytest
import yaml

from harness import unique
from harness.kafka_server import consumer_groups_command

pytestmark = pytest.mark.old_kafka


@pytest.fixture
def export(cli, kafka):
    return lambda *words, **options: cli.run("export", *words, "-b", kafka.bootstrap, **options)


def rows(result):
    return list(csv.reader(io.StringIO(result.stdout)))


def test_one_group_gives_three_columns_and_no_row_without_a_commit(kafka, export):
    topic = kafka.topic(10, 3)
    group = kafka.group({topic: [4, None, 0]})
    assert export(group).stdout == f"{topic},0,4\n{topic},2,0\n"
    assert export(group, "-o", "json").json == {
        "groups": [
            {
                "cluster": "default",
                "group": group,
                "groupType": "classic",
                "partitions": [
                    {"topic": topic, "partition": 0, "committed": 4},
                    {"topic": topic, "partition": 2, "committed": 0},
                ],
            }
        ],
        "errors": [],
    }
    assert f"| `{group}` | `{topic}` | `0` | 4 |" in export(group, "-o", "markdown").stdout


def test_many_groups_keep_their_names_whatever_they_hold(kafka, export):
    topic, prefix = kafka.topic(50), unique()
    names = [f"{prefix}-{each}" for each in [*range(25), 'a,"b" | é😀/', "two\nlines", "*"]]
    for offset, name in enumerate(names):
        kafka.group({topic: [offset]}, name=name)
    expected = sorted([name, topic, "0", str(offset)] for offset, name in enumerate(names))
    assert sorted(rows(export(f"{prefix}*"))) == expected
    assert sorted(row for row in rows(export()) if row[1] == topic) == expected
    assert rows(export(f"{prefix}-*")) == [[topic, "0", "27"]]


def test_a_typo_is_named_and_hides_no_other_group(kafka, export):
    topic = kafka.topic(10)
    group = kafka.group({topic: [4]})
    result = export(group, group + "x", group + "?", code=1)
    assert rows(result)[2:] == [[group, topic, "0", "4"]]
    assert f'did you mean "{group}"' in result.stderr and "no group matches" in result.stderr


@pytest.mark.parametrize("count", [1, 2])
def test_the_stock_tool_restores_an_export(kafka, export, tmp_path, count):
    topic = kafka.topic(10, 2)
    groups = [kafka.group({topic: [3, 7]}, name=unique('a, "b"')) for _ in range(count)]
    backup = tmp_path / "backup.csv"
    backup.write_text(export(*groups).stdout)
    for group in groups:
        kafka.commit(group, topic, [10, 10])
    named = [word for group in groups for word in ("--group", group)]
    restore = ["--reset-offsets", *named, "--from-file", backup, "--execute"]
    subprocess.run(consumer_groups_command(kafka, *restore), check=True, capture_output=True)
    assert [kafka.committed(group, topic) for group in groups] == [[3, 7]] * count


def test_a_partial_export_cannot_be_restored_as_if_whole(cli, kafka, export, tmp_path):
    group = kafka.group({kafka.topic(10): [4]})
    backup = tmp_path / "backup.csv"
    backup.write_text(export(group, unique("absent"), code=1).stdout)

    result = cli.run("new", "reset", "--from-file", backup, code=None)

    assert result.stdout == "" and "rows may be missing" in result.stderr


def test_no_name_is_a_formula_and_each_reads_back(cli, kafka, export, tmp_path):
    topic = kafka.topic(10)
    starts = ["=", "+", "-", "@", "'", "'=", "''@", "=a,b", "Error:", "Warn:"]
    names = [kafka.group({topic: [4]}, name=start + unique()) for start in starts]
    result = export(*(f"?{name[1:]}" for name in names))
    backup = tmp_path / "backup.csv"
    backup.write_text(result.stdout)

    requests = yaml.safe_load_all(cli.run("new", "reset", "--from-file", backup).stdout)

    assert [row[0] for row in rows(result) if row[0][0] in "=+-@"] == []
    assert sorted(each["spec"]["group"] for each in requests) == sorted(names)


def test_a_terminal_gets_no_escape_code_from_a_name(kafka, export):
    prefix = unique()
    name = kafka.group({kafka.topic(10): [4]}, name=f"{prefix}\x1b[2J\x9b")
    screen, terminal = os.openpty()
    try:
        export(f"{prefix}*", stdout=terminal)
        shown = os.read(screen, 4096).decode()
    finally:
        os.close(screen)
        os.close(terminal)

    assert rf"{prefix}\x1b[2J" in shown
    assert "\x1b" not in shown and "\x9b" not in shown
    assert rows(export(f"{prefix}*"))[0][0] == name


def test_new_group_names_a_group_that_no_manifest_can_hold_and_prints_the_rest(cli, kafka):
    topic, prefix = kafka.topic(10), unique()
    good, _ = (kafka.group({topic: [4]}, name=f"{prefix}-{end}") for end in ("a", "b\tc"))

    result = cli.run("new", "group", f"{prefix}-*", "-b", kafka.bootstrap, code=1)

    assert [each["spec"]["group"] for each in yaml.safe_load_all(result.stdout)] == [good]
    assert f"{prefix}-b" in result.stderr
