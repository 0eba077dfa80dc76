"""`validate` and `schema`: files on disk, and no network."""

import json
import re

import jsonschema
import pytest
import yaml

from harness import ROOT
from harness.manifests import consumer_group, recovery, reset

REQUEST = reset("replay", "caf\u00e9", {"offset": 40}, topics=["orders"])
TEXT = yaml.safe_dump(REQUEST, allow_unicode=True, sort_keys=False)
SCHEMA = ROOT / "manifests/offsetctl.schema.json"


def fenced_yaml(*pages):
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    return re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)


@pytest.mark.threads
@pytest.mark.parametrize("copies", [1, 20])  # Many files are read on two threads.
def test_every_way_of_saving_a_manifest_is_read(cli, repo, copies):
    ways = {
        "bom.yaml": lambda text: text.encode("utf-8-sig"),
        "crlf.yml": lambda text: text.replace("\n", "\r\n"),
        "little.YML": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        "big.Yaml": lambda text: ("\ufeff" + text).encode("utf-16-be"),
        "spare.yaml": lambda text: f"---\n# Nothing\n---\n{text}...\n---\n",
        "json.yaml": lambda text: json.dumps(yaml.safe_load(text), indent="\t"),
    }
    ways = {f"{copy:02}-{name}": save for copy in range(copies) for name, save in ways.items()}
    repo.write(files={name: save(TEXT.replace("replay", name)) for name, save in ways.items()})
    result = cli("validate", repo.work)
    assert result.names == sorted(ways)
    assert {each["group"] for each in result.json["resources"]} == {"caf\u00e9"}


def test_an_error_has_its_place_and_stops_no_other_manifest(cli, repo):
    typo = TEXT.replace("replay", "typo").replace("topics", "topcis")
    repo.write(REQUEST, files={"team/typo.yaml": typo})
    result = cli("validate", code=1, cwd=repo.work)
    assert result.state("replay") == "Valid"
    [error] = result.errors
    assert (error["file"], error["line"], error["column"]) == ("team/typo.yaml", 9, 3)
    assert 'did you mean "topics"?' in error["message"]
    assert "team/typo.yaml:9:3" in cli.run("validate", code=1, cwd=repo.work / "team").stdout


def test_paths_of_one_repository_are_checked_together(cli, repo):
    repo.write(files={"a/r.yaml": REQUEST, "b/r.yaml": REQUEST})
    assert cli("validate", "a", "./a/r.yaml", cwd=repo.work).names == ["replay"]
    assert len(cli("validate", "a", "b/r.yaml", cwd=repo.work, code=1).errors) == 2


def test_a_path_that_would_never_be_read_is_not_called_valid(cli, repo):
    repo.write(files={"r.json": json.dumps(REQUEST)})
    assert ".yaml or .yml" in cli("validate", repo.work / "r.json", code=1).errors[0]["message"]
    assert "absent" in cli("validate", repo.work / "absent", code=1).errors[0]["message"]
    assert "apiVersion" in cli("validate", repo.work).json["warnings"][0]


def test_symlinks_are_never_followed(cli, repo, tmp_path):
    (tmp_path / "outside.yaml").write_text(TEXT)
    (tmp_path / "outside.csv").write_text("orders,0,5\n")
    (repo.work / "file.yaml").symlink_to(tmp_path / "outside.yaml")
    (repo.work / "file.csv").symlink_to(tmp_path / "outside.csv")
    (repo.work / "folder").symlink_to(tmp_path)
    repo.write(
        reset("a", "g", {"file": "file.csv"}), reset("b", "g", {"file": "folder/outside.csv"})
    )
    result = cli("validate", repo.work, code=1)
    assert result.names == []
    assert [each["file"] for each in result.errors] == ["a.yaml", "b.yaml", "file.yaml"]
    assert all("symlink" in each["message"] for each in result.errors)


def test_standard_input(cli, tmp_path):
    (tmp_path / "input").write_text(TEXT)
    with open(tmp_path / "input") as source:
        assert cli("validate", "-", stdin=source).names == ["replay"]


def test_ten_thousand_requests_in_one_file(cli, repo):
    requests = (TEXT.replace("replay", f"r{number}") for number in range(10_000))
    repo.write(files={"all.yaml": "---\n".join(requests)})
    assert len(cli("validate", repo.work).names) == 10_000


def test_a_config_adds_clusters_hooks_and_policy_but_needs_no_secret(cli, repo):
    cli.config = {
        "clusters": {"prod": {"kafka": {"bootstrap.servers": "${UNSET}"}}},
        "policy": [{"paths": ["team/**"], "allowGroups": ["billing*"], "allowHooks": ["app"]}],
    }
    requests = [
        reset("fine", "billing", "latest"),
        reset("group", "payments", "latest"),
        reset("cluster", "billing", "latest", cluster="prd"),
        reset("hook", "billing", "latest", drain={"hook": "app"}),
    ]
    repo.write(files={"team/all.yaml": requests})
    result = cli("validate", cwd=repo.work / "team", code=1)
    assert {name: result.state(name) for name in result.names} == {
        "fine": "Valid",
        "group": "Blocked/PolicyDenied",
        "cluster": "Blocked/UnknownCluster",
        "hook": "Blocked/UnknownHook",
    }
    assert re.match(r"team/all.yaml:\d+:\d+: ", result["group"]["message"])
    cli.config["polcy"] = []
    assert 'did you mean "policy"?' in cli("validate", repo.work, code=2).errors[0]["message"]


def test_a_recovery_cannot_keep_its_progress_in_a_protected_group(cli, repo):
    cli.config = {"policy": [{"groups": ["payments*"], "maxSkipped": 0}]}
    spec = {"topic": "payments-events", "deliver": {"republish": {"topic": "junk"}}}
    groups = {"moves": "payments", "own": "payments-recovery", "other": "progress"}
    repo.write(*(recovery(n, "scratch", recoveryGroup=g, **spec) for n, g in groups.items()))
    result = cli("validate", repo.work, code=1)
    assert [result.state(name) for name in groups] == ["Blocked/PolicyDenied", "Valid", "Valid"]


def test_the_manuals_examples_are_valid(cli, repo, tmp_path):
    manifests = fenced_yaml("manifests.md", "rules.md")
    repo.write(files={"all.yaml": "---\n".join(manifests)})
    assert len(cli("validate", repo.work).names) == len(manifests) > 0
    for config in fenced_yaml("config.md", "policy.md"):
        (tmp_path / "config.yaml").write_text(config)
        cli("validate", "--config", tmp_path / "config.yaml")


def test_the_committed_schema_is_current(cli):
    assert cli.run("schema").stdout == SCHEMA.read_text(), f"offsetctl schema > {SCHEMA}"


@pytest.fixture
def schema():
    schema = json.loads(SCHEMA.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_the_schema_accepts_every_example(schema):
    texts = [path.read_text() for path in (ROOT / "examples").rglob("*.yaml")]
    texts += fenced_yaml("manifests.md", "rules.md")
    ours = [text for text in texts if "offsetctl/v1" in text]
    documents = [each for text in ours for each in yaml.safe_load_all(text) if each]
    assert len(documents) > 10
    for document in documents:
        schema.validate(json.loads(json.dumps(document, default=str)))


def test_the_schema_and_the_parser_refuse_the_same_mistakes(cli, repo, schema):
    mistakes = [
        reset("a", "g", "start"),
        reset("b", "g", {"offset": -1}),
        reset("c", "g", {"offset": 1, "shift": 1}),
        reset("d", "g", {"time": "2026-12-24T09:00:00"}),
        reset("e", "g", {"ago": "2 hours"}),
        reset("f", "g", "latest", topics=[]),
        reset("g", "g", {"offsets": {"x": 1}}, topics=["t"]),
        reset("h h", "g", "latest"),
        consumer_group("i", "g", enforce="no"),
        consumer_group("j", "g", maxLag=5),
        recovery("k", "g", topic="t"),
        recovery("l", "g", deliver={"republish": "t"}),
    ]
    repo.write(*mistakes)
    assert len(cli("validate", repo.work, code=1).errors) == len(mistakes)
    assert [each for each in mistakes if schema.is_valid(each)] == []
