"""A ledger serves one repository, whatever `--repo` says."""

import json

import pytest

from harness.gitserver import HttpGit
from harness.repository import LEDGER, Repository, git


@pytest.fixture
def other(tmp_path):
    stranger = Repository(tmp_path / "other")
    stranger.git("commit", "--amend", "--message", "Another start")
    stranger.git("push", "--force", "origin", "HEAD:main")
    return stranger


@pytest.fixture
def waiting(offsetctl, repo, billing):
    """The config names the ledger's place, and the ledger has a request that waits."""
    offsetctl.config["state"] = {"url": repo.url}
    repo.merge(billing.reset("earliest", notBefore="2099-01-01T00:00:00Z"))
    offsetctl("reconcile", code=3)


def clone(repo, directory):
    git(repo.work, "clone", "--quiet", repo.url, directory)
    return directory


def remove_pin(repo, directory):
    """Leaves the ledger as the first release wrote it."""
    git(repo.work, "clone", "--quiet", "--branch", LEDGER, repo.url, directory)
    head = json.loads((directory / "ledger.json").read_text())
    head.pop("source", None)
    (directory / "ledger.json").write_text(json.dumps(head))
    git(directory, "commit", "--all", "--message", "Remove the pin")
    git(directory, "push", "--quiet")


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize("pinned", [True, False])
def test_another_repository_neither_cancels_nor_records(
    offsetctl, repo, other, billing, tmp_path, pinned
):
    if not pinned:
        remove_pin(repo, tmp_path / "ledger")
    other.merge(billing.reset({"offset": 5}, "unreviewed"))
    before = repo.ledger_head()

    result = offsetctl("reconcile", "--repo", other.url, code=None)

    assert (repo.ledger_head(), billing.offsets) == (before, [90, 80])
    assert (result.code, result.errors[0]["reason"]) == (1, "SourceChanged")
    same = clone(repo, tmp_path / "clone")
    assert offsetctl("reconcile", "--repo", same, code=3).state("replay") == "Waiting/NotBefore"


def test_a_clone_that_is_behind_cancels_nothing_until_it_has_pulled(
    offsetctl, repo, billing, tmp_path
):
    offsetctl.config["state"] = {"url": repo.url}
    behind = clone(repo, tmp_path / "clone")
    repo.merge(billing.reset("earliest", notBefore="2099-01-01T00:00:00Z"))
    offsetctl("reconcile", code=3)

    assert "behind" in offsetctl("reconcile", "--repo", behind, code=1).errors[0]["message"]
    assert offsetctl("status").state("replay") == "Waiting/NotBefore"

    repo.merge(billing.reset({"offset": 40}))
    git(behind, "pull", "--quiet")
    offsetctl("reconcile", "--repo", behind)
    assert billing.offsets == [40, 40]


@pytest.mark.usefixtures("waiting")
def test_a_ledger_without_a_pin_gets_one_with_its_next_commit(offsetctl, repo, billing, tmp_path):
    remove_pin(repo, tmp_path / "ledger")
    revision = repo.merge(billing.reset({"offset": 40}))

    offsetctl("reconcile")

    assert billing.offsets == [40, 40]
    assert repo.ledger()["ledger.json"]["source"]["commit"] == revision


@pytest.mark.usefixtures("waiting")
def test_a_move_to_a_new_history_is_accepted_on_request(offsetctl, other, billing):
    other.merge(billing.reset({"offset": 40}))
    offsetctl.config["source"]["url"] = other.url
    assert "init --repin-source" in offsetctl("reconcile", code=1).errors[0]["message"]

    offsetctl("init", "--repin-source")

    assert offsetctl("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


@pytest.mark.parametrize("state", ["follows", "has a token", "has a url"])
def test_the_token_goes_only_to_the_server_that_it_was_given_for(offsetctl, repo, http_git, state):
    offsetctl.config["source"] = http_git.source
    offsetctl.config["state"] = {
        "follows": {},
        "has a token": {"auth": http_git.source["auth"]},
        "has a url": {"url": http_git.url},
    }[state]
    with HttpGit(repo) as elsewhere:
        elsewhere.token = http_git.token  # So it would let in whoever offers that.

        result = offsetctl("plan", "--repo", elsewhere.url, code=1)

    assert elsewhere.requests and f":{elsewhere.port}/" in result.errors[0]["message"]
    offsetctl("plan", "--repo", http_git.url + "/")
