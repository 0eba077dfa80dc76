"""Files that are too deep, too large or oddly named stop nothing else."""

import os

import pytest

from harness.manifests import reset


def files_in_error(result):
    return [error["file"] for error in result.errors]


def test_a_deep_path_is_refused_alone(offsetctl, repo, billing):
    repo.merge(billing.reset("earliest"))
    repo.merge(files={"d/" * 300 + "notes.txt": "deep"})

    on_disk, result = offsetctl("validate", repo.work, code=1), offsetctl("reconcile", code=1)

    assert billing.offsets == [0, 0]
    assert files_in_error(result) == files_in_error(on_disk) == ["/".join("d" * 258)]


def test_a_file_name_that_is_not_utf8_causes_no_commits(offsetctl, repo, billing):
    repo.git("config", "core.quotePath", "true")
    name = os.fsdecode(b"caf\xe9.yaml")
    repo.merge(files={name: billing.rules({"initial": "earliest"})})
    offsetctl("reconcile", code=None)
    head = repo.ledger_head()

    result = offsetctl("reconcile", code=None)

    assert repo.ledger_head() == head
    assert "not UTF-8" in result.errors[0]["message"]


def test_deleting_the_last_manifest_of_the_folder_cancels_it(offsetctl, repo, billing):
    offsetctl.config["source"]["path"] = "offsets"
    request = billing.reset("earliest", notBefore="2099-01-01T00:00:00Z")
    repo.merge(files={"offsets/replay.yaml": request})
    offsetctl("reconcile", code=3)
    repo.merge(files={"offsets/replay.yaml": None})

    assert offsetctl("reconcile").state("replay") == "Cancelled"

    offsetctl.config["source"]["path"] = "ofsets"
    assert "does not exist" in offsetctl("reconcile", code=1).errors[0]["message"]


@pytest.mark.parametrize(
    ("rows", "limit"),
    [(2_500_000, "8,388,608 bytes"), (250_001, "250,000 rows"), (50_001, "50,000 offsets")],
)
def test_a_large_csv_is_refused_alone(offsetctl, repo, billing, rows, limit):
    files = {"big.csv": "".join(f"t,{n},1\n" for n in range(rows))}
    repo.merge(reset("big", "g", {"file": "big.csv"}), billing.reset("earliest"), files=files)

    (error,) = offsetctl("reconcile", code=1).errors

    assert limit in error["message"] and billing.offsets == [0, 0]


HEAD = "---\napiVersion: offsetctl/v1\nkind: OffsetReset\nmetadata: {name: %s}\nspec: "


def test_one_target_for_many_topics_counts_for_each(cli, repo):
    offsets = ", ".join(f"{n}: 1" for n in range(1000))
    topics = ", ".join(f"t{n}" for n in range(1000))
    spec = f"{{group: g, to: {{offsets: {{{offsets}}}}}, topics: [{topics}]}}\n"
    repo.write(files={"a.yaml": HEAD % "square" + spec})

    assert "50,000 offsets" in cli("validate", repo.work, code=1).errors[0]["message"]


def test_files_that_are_too_much_together_leave_room_for_a_small_one(cli, repo):
    spec = f"{{group: g, to: latest, reason: {'x' * 4000}}}\n"
    for file in range(4):
        text = "".join(HEAD % f"r{file}-{n}" + spec for n in range(1500))
        repo.write(files={f"{file}.yaml": text})
    repo.write(reset("small", "g", "latest"))

    result = cli("validate", repo.work, code=1)

    assert files_in_error(result) == ["3.yaml"] and "24 MiB" in result.errors[0]["message"]
    assert result.state("small") == "Valid"


def test_topics_are_counted_over_all_manifests(cli, repo):
    for name, prefix in (("a", "x"), ("b", "x"), ("c", "y")):
        topics = ", ".join(f"{prefix}{n}" for n in range(10_001))
        spec = f"{{group: g, to: latest, topics: [{topics}]}}\n"
        repo.write(files={f"{name}.yaml": HEAD % name + spec})

    result = cli("validate", repo.work, code=1)

    assert result.names == ["a", "b"] and "20,000 different topics" in result.errors[0]["message"]
