"""The packages of dist/, in a root with only glibc 2.28 and a CA store: ./dev test-package."""

import gzip
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT
from harness.certificates import Authority
from harness.gitserver import HttpGit
from harness.kafka_access import unsigned_token
from harness.receiver import Receiver
from harness.runner import Offsetctl, make_config

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"])
GLIBC = ENVIRONMENT / "x86_64-conda-linux-gnu/sysroot/lib64"
(TARBALL,), (DEB,) = (ROOT.glob(f"dist/*.{kind}") for kind in ("tar.gz", "deb"))
TOP = TARBALL.name.removesuffix("-linux-x86_64.tar.gz")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def dpkg(root, *arguments):
    options = ("--force-not-root", "--force-bad-path", "--path-include=*", "--log=/dev/null")
    return run("dpkg", f"--root={root}", *options, *arguments)


def install_deb(root):
    database = root / "var/lib/dpkg"
    (database / "info").mkdir(parents=True)
    rest = "Status: install ok installed\nArchitecture: all\nMaintainer: -\nDescription: -\n\n"
    present = {"libc6": "2.28", "ca-certificates": "1"}
    entries = (f"Package: {name}\nVersion: {version}\n{rest}" for name, version in present.items())
    (database / "status").write_text("".join(entries))
    dpkg(root, "--install", DEB)
    return "usr"


def unpack_tarball(root):
    (root / "some where").mkdir()
    run("tar", "--extract", "--file", TARBALL, "--directory", root / "some where")
    return f"some where/{TOP}"


class System:
    """A package in `root`, under `prefix`. It is started through a symbolic link."""

    def __init__(self, root, install):
        self.root, self.prefix = root, root / install(root)
        (root / "link").symlink_to(self.prefix.relative_to(root) / "bin/offsetctl")
        for folder in ("lib64", "dev", "proc", "tmp", "etc/ssl/certs"):
            (root / folder).mkdir(parents=True)
        for library in GLIBC.glob("*.so.[0-9]"):
            shutil.copy(library, root / "lib64")

    def trust(self, *ca_files):
        bundle = "".join(Path(file).read_text() for file in ca_files)
        (self.root / "etc/ssl/certs/ca-certificates.crt").write_text(bundle)

    def offsetctl(self, directory, config=None):
        """A runner whose program sees the root, /dev, /proc and `directory`, and nothing else."""
        inside, launcher = self.root / directory.relative_to("/"), directory / "launch"
        inside.mkdir(parents=True)
        directory.mkdir()
        steps = [
            *(["mount", "--rbind", f"/{name}", self.root / name] for name in ("dev", "proc")),
            ["mount", "--bind", directory, inside],
            ["exec", "unshare", f"--root={self.root}", "/link"],
        ]
        script = " && ".join(shlex.join(map(str, step)) for step in steps) + ' "$@"'
        command = shlex.join(["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"])
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        launcher.chmod(0o755)
        return Offsetctl(directory, config, binary=launcher)


@pytest.fixture(scope="module", params=[unpack_tarball, install_deb])
def system(request, tmp_path_factory):
    return System(tmp_path_factory.mktemp("root"), request.param)


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "authority")


@pytest.fixture
def chat(authority):
    with Receiver(tls=authority.issue("chat")) as server:
        yield server


@pytest.fixture
def packaged(system, tmp_path, repo, kafka, authority, chat):
    """Git, Kafka and a webhook are all behind TLS, and the config names no CA."""
    broker = {"bootstrap.servers": kafka.address("TLS"), "security.protocol": "SSL"}
    with HttpGit(repo, authority.issue("git")) as git:
        config = make_config(repo, source=git.source, clusters={"test": {"kafka": broker}})
        config["notify"] = [{"name": "audit", "type": "webhook", "url": chat.url}]
        system.trust(authority.ca_file, kafka.ca_file)
        with system.offsetctl(tmp_path / "user", config) as runner:
            yield runner


def test_a_reset_and_its_rollback_over_tls(packaged, repo, billing, chat):
    packaged("init")
    repo.merge(billing.reset({"offset": 40}))
    assert packaged("plan")["replay"]["replayed"] == 90

    assert packaged("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]
    assert "Applied" in [request.json["data"]["phase"] for request in chat.requests]

    repo.merge(files={"undo.yaml": packaged.run("new", "rollback", "replay").stdout})
    packaged("reconcile")
    assert billing.offsets == [90, 80]


def test_only_the_systems_store_is_trusted(system, packaged, kafka, authority, billing):
    system.trust(kafka.ca_file)
    assert "certificate" in packaged("init", code=1).errors[0]["message"]

    system.trust(authority.ca_file)
    refusal = packaged("export", billing.group, code=1).errors[0]["message"]
    assert "certificate verify failed" in refusal


def test_an_identity_provider_is_checked_against_the_systems_store(packaged, kafka, billing, chat):
    token = {"access_token": unsigned_token(), "expires_in": 900}
    chat.respond = lambda _: (200, token, {"Content-Type": "application/json"})
    packaged.config["clusters"]["test"]["kafka"] = kafka.properties("SASL", "OAUTHBEARER") | {
        "sasl.oauthbearer.token.endpoint.url": chat.url,
        "sasl.oauthbearer.client.id": "offsetctl",
        "sasl.oauthbearer.client.secret": "a-secret",
    }
    assert packaged.run("export", billing.group).stdout.endswith(",1,80\n")


def test_scram_finds_its_plugin(packaged, kafka, billing):
    packaged.config["clusters"]["test"]["kafka"] = kafka.properties("SASL", "SCRAM-SHA-512")
    assert "one by one" not in packaged("export", billing.group).stderr


def test_nothing_points_at_the_machine_that_built_it(system):
    files = [path for path in system.prefix.rglob("*") if path.is_file()]
    traces = re.compile(b"|".join(re.escape(bytes(path)) + b"/" for path in (ENVIRONMENT, ROOT)))
    assert files and [path for path in files if traces.search(path.read_bytes())] == []


def test_each_library_has_its_licence(system):
    licences = system.prefix / "share/doc/offsetctl/licences"
    names = [
        row.split()[0] for row in (licences / "README").read_text().split("\n\n")[1].splitlines()
    ]
    assert {"librdkafka", "libgit2", "openssl", "libmicrohttpd", "krb5", "libgcc"} <= set(names)
    for name in names:
        texts = [
            path.read_text(errors="replace")
            for path in (licences / name).rglob("*")
            if path.is_file() and path.name != "recipe.yaml"
        ]
        assert any("copyright" in text.lower() for text in texts), name


def test_the_deb_is_intact_and_leaves_nothing_behind(tmp_path):
    install_deb(tmp_path)
    assert dpkg(tmp_path, "--verify", "offsetctl") == ""
    share = tmp_path / "usr/share"
    assert gzip.decompress((share / "man/man1/offsetctl.1.gz").read_bytes()).startswith(b".TH")
    assert (share / "zsh/vendor-completions/_offsetctl").is_file()

    dpkg(tmp_path, "--purge", "offsetctl")

    assert not (tmp_path / "usr").exists()


def test_the_checksums_are_the_packages():
    sums = {
        f"{hashlib.sha256(each.read_bytes()).hexdigest()}  {each.name}" for each in (TARBALL, DEB)
    }
    assert set((ROOT / "dist/SHA256SUMS").read_text().splitlines()) == sums
