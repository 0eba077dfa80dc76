"""`cmake --install` from a clone of HEAD, and what it gives man and shells: ./dev test-package."""

import os
import pty
import select
import subprocess

import pytest

from harness import ROOT, debian, eventually
from harness.repository import git
from harness.runner import Offsetctl


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The installation, whose clone is gone."""
    clone, prefix = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("prefix")
    git(clone, "clone", "--depth=1", ROOT.as_uri(), ".")
    script = f"""
        cmake -B build -G Ninja && cmake --build build && cmake --install build --prefix {prefix} &&
        rm -rf {clone}"""
    environment = os.environ | {"CCACHE_BASEDIR": str(clone)}
    subprocess.run(script, shell=True, cwd=clone, env=environment, check=True)
    return prefix


@pytest.fixture
def installed(prefix, tmp_path, config):
    with Offsetctl(tmp_path / "user", config, binary=prefix / "bin/offsetctl") as runner:
        yield runner


def test_it_applies_a_reset(installed, repo, billing):
    installed("init")
    repo.merge(billing.reset({"offset": 40}))
    assert installed("reconcile").state("replay") == "Applied"
    assert billing.offsets == [40, 40]


def test_the_man_page_says_all_that_the_help_does(installed, prefix):
    groff = debian.installed("groff", "groff-base")
    page = prefix / "share/man/man1/offsetctl.1"
    done = subprocess.run(
        [groff, "-man", "-Tutf8", "-P-cbou", "-ww", "-rLL=120n", page],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    shown = " ".join(done.stdout.split())
    listed = installed.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0].splitlines()
    assert len(listed) > 10
    for command in (line.strip().split("  ")[0] for line in listed):
        assert f"offsetctl {command} " in shown
        for line in installed.run(*command.split(), "--help").stdout.splitlines():
            if not line.startswith(("Usage:", "Flags", "Exit status:")):
                assert " ".join(line.split()) in shown


SHELLS = {
    "bash": (["--norc", "-i"], "source {share}/bash-completion/completions/offsetctl"),
    "zsh": (["-f", "-i"], "fpath+={share}/zsh/site-functions; autoload compinit; compinit -uD"),
    "fish": (["-N", "-i"], "source {share}/fish/vendor_completions.d/offsetctl.fish"),
}

TYPED = {
    "recon": "reconcile",
    "new roll": "new rollback",
    "new reset --to-ear": "new reset --to-earliest",
    "-b localhost:9092 lag --win": "-b localhost:9092 lag --window",
    "plan -o mark": "plan -o markdown",
    "resolve replay --as ret": "resolve replay --as retry",
    "validate rep": "validate replay.yaml",
    "--config rep": "--config replay.yaml",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(prefix, tmp_path, shell):
    """Each line is typed with a tab at its end, and then turned into an echo of itself."""
    options, setup = SHELLS[shell]
    (tmp_path / "replay.yaml").touch()
    keys = [setup.format(share=prefix / "share")]
    keys += [f"offsetctl {typed}\t\x01echo >>lines " for typed in TYPED]
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": tmp_path, "TERM": "xterm"}
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", debian.installed(shell, shell), *options]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **streams) as session:
        os.write(keyboard, "".join(f"{line}\n" for line in [*keys, "exit"]).encode())

        def has_ended():
            while select.select([keyboard], [], [], 0)[0]:
                print(os.read(keyboard, 1 << 16).decode(errors="replace"), end="")
            return session.poll() is not None

        try:
            eventually(has_ended)
        finally:
            session.kill()
            os.close(keyboard)
            os.close(terminal)
    lines = (tmp_path / "lines").read_text().splitlines()
    assert lines == [f"offsetctl {completed}" for completed in TYPED.values()]
