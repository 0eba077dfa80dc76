"""A manifest repository: a work tree, and the bare remote that the binary reads."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

LEDGER = "offsetctl/state"
AUTHOR, EMAIL = "Billing Team", "billing@example.com"

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": AUTHOR for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": EMAIL for role in ("AUTHOR", "COMMITTER")},
}


def git(directory, *arguments):
    command = ["git", "-C", directory, "-c", "maintenance.auto=false", *arguments]
    done = subprocess.run(command, env=os.environ | _ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Repository:
    """`work` is the work tree, `remote` the bare repository, and `url` what a config names."""

    def __init__(self, directory):
        self.work, self.remote = Path(directory, "work"), Path(directory, "remote.git")
        self.url = str(self.remote)
        for path, options in ((self.work, []), (self.remote, ["--bare"])):
            path.mkdir(parents=True)
            git(path, "init", "--initial-branch=main", "--template=", *options)
        self.git("remote", "add", "origin", self.url)
        self.merge(files={"README.md": "Consumer group offsets\n"}, message="Start")

    def git(self, *arguments):
        return git(self.work, *arguments)

    def write(self, *manifests, files=None):
        """Writes each manifest to NAME.yaml. `files` maps a path to text, bytes, a manifest, a
        list of manifests, or None to delete it."""
        named = {f"{each['metadata']['name']}.yaml": each for each in manifests}
        for name, content in (named | (files or {})).items():
            path = self.work / name
            if content is None:
                path.unlink()
                continue
            if isinstance(content, dict | list):
                documents = content if isinstance(content, list) else [content]
                content = yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, *manifests, files=None, message="Change the manifests"):
        """Writes and commits, with no push. Returns the commit's id."""
        self.write(*manifests, files=files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def merge(self, *manifests, **options):
        """Commits and pushes to main. Returns the commit's id."""
        revision = self.commit(*manifests, **options)
        self.git("push", "origin", "HEAD:main")
        return revision

    def revert(self, revision):
        self.git("revert", "--no-commit", revision)
        return self.merge(message="Revert")

    def ledger_head(self):
        """The ledger's newest commit, or "" where there is no ledger."""
        return git(self.remote, "for-each-ref", "--format=%(objectname)", f"refs/heads/{LEDGER}")

    def ledger_log(self):
        """The subjects of the ledger's commits, oldest first."""
        return git(self.remote, "log", "--reverse", "--format=%s", LEDGER).splitlines()

    def ledger(self, revision=LEDGER):
        """The ledger's JSON files, parsed, by path."""
        paths = git(self.remote, "ls-tree", "-rz", "--name-only", revision).split("\0")
        return {
            path: json.loads(git(self.remote, "show", f"{revision}:{path}"))
            for path in paths
            if path.endswith(".json")
        }


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "repo")
