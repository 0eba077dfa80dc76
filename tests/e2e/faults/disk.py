"""A full disk under the cache: a small tmpfs, in a mount namespace that ends with the test."""

import itertools
import os
import shlex
import shutil
from pathlib import Path

import pytest

from harness.gitserver import HttpGit
from harness.process import Child

PAGE = 4096


class Disk:
    """`mount` is where the binary sees it."""

    def __init__(self, holder, mount):
        self.mount = mount
        self.outside = Path(f"/proc/{holder.pid}/root{mount}")
        self._filler = self.outside / "filler"

    def fill(self, *, leaving=0):
        self.clear()
        free = os.statvfs(self.outside).f_bavail
        self._filler.write_bytes(bytes((free - leaving) * PAGE))

    def clear(self):
        self._filler.unlink(missing_ok=True)


@pytest.fixture
def disk(offsetctl, shifts, tmp_path):
    mount, wrapper, root = tmp_path / "disk", tmp_path / "offsetctl-on-disk", os.geteuid() == 0
    mount.mkdir()
    script = 'mount -t tmpfs -o size=4m tmpfs "$0" && echo ready && exec sleep infinity'
    unshare = ["unshare", "--mount", *([] if root else ["--map-root-user"])]
    with Child([*unshare, "sh", "-c", script, mount], tmp_path / "disk.log") as holder:
        holder.until(lambda: "ready" in holder.log)
        as_user = [] if root else ["--user", "--preserve-credentials"]
        enter = ["nsenter", f"--target={holder.pid}", "--mount", *as_user, str(offsetctl.binary)]
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(enter)} "$@"\n')
        wrapper.chmod(0o755)
        offsetctl.binary = wrapper
        offsetctl.config["state"] = {"dir": mount / "cache"}
        yield Disk(holder, mount)


@pytest.fixture(params=["path", "http"])
def remote(request, offsetctl, repo, shifts):
    with HttpGit(repo) as git:
        if request.param == "http":
            offsetctl.config["source"] = git.source
        yield


def complains(text, disk):
    return str(disk.mount) in text and "No space left" in text


@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_the_room_runs_out_at_any_point(offsetctl, shifts, disk, remote, cache):
    """A run that lacks the room for its result leaves the intent, and a later one settles that."""
    offsetctl.config["applyTimeout"] = "10s"
    for room in itertools.count(step=3 if cache == "cold" else 1):
        disk.clear()
        offsetctl("reconcile", "--wait", "1m")
        if cache == "cold":
            shutil.rmtree(disk.outside / "cache")
        shifts.merge()
        disk.fill(leaving=room)

        result = offsetctl("reconcile", code=None)

        if result.code == 0:
            break
        assert result.code == 1 and complains(result.errors[0]["message"], disk), (room, result)
    assert room > 0
    shifts.assert_each_applied_once()
    print(f"it failed cleanly until it had {room} free pages")


def test_it_fills_up_under_a_running_controller(wiretap, offsetctl, shifts, disk, remote):
    wiretap.before_next_write(disk.fill)
    shifts.merge()
    controller = offsetctl.start("run", "--listen", "127.0.0.1:0")
    controller.until(lambda: complains(controller.log, disk))

    later = shifts.merge()
    complaint = offsetctl("reconcile", code=1).errors[0]["message"]
    assert complains(complaint, disk)
    shifts.assert_untouched(later)

    disk.clear()
    shifts.assert_each_applied_once()
