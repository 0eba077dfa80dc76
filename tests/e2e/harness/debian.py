"""Programs that conda-forge lacks, taken from Debian when the machine has none."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import CACHE
from harness.process import locked

_AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]


def _run(*command, **options):
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"`{' '.join(command)}` failed:\n{done.stderr[-2000:]}"


def _update(program):
    assert shutil.which("apt-get"), f"the tests need {program} on PATH"
    _run(*_AS_ROOT, "apt-get", "update")


def installed(program, *packages):
    """The program's path, after installing `packages` if it is missing."""
    with locked(CACHE / "apt.lock"):
        if not shutil.which(program):
            _update(program)
            options = ("--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300")
            _run(*_AS_ROOT, "apt-get", "install", *options, *packages)
    return shutil.which(program)


def unpacked(program, package):
    """The same for one program of a package that would start a service if it were installed."""
    kept = CACHE / "debian" / program
    with locked(CACHE / "apt.lock"):
        if not shutil.which(program) and not kept.exists():
            _update(program)
            kept.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=kept.parent) as directory:
                _run("apt-get", "download", package, cwd=directory)
                (archive,) = Path(directory).glob("*.deb")
                _run("dpkg-deb", "--extract", str(archive), directory)
                Path(directory, "usr/bin", program).replace(kept)
    return shutil.which(program) or str(kept)
