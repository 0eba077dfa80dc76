"""Free ports, locks, and child processes that end even if the tests are killed."""

import contextlib
import fcntl
import functools
import os
import secrets
import signal
import socket
import subprocess
from pathlib import Path

from harness import eventually

_reservations = []

# Keeps a set of process groups, and kills those left in it when its input closes.
_REAPER = """
declare -A live
while read -r verb id; do
    if [ "$verb" = add ]; then live[$id]=1; else unset "live[$id]"; fi
done
for id in "${!live[@]}"; do kill -KILL -- "-$id"; done
"""


def free_port():
    """A loopback port below the kernel's own range, which no other test process is given."""
    while True:
        port = 12000 + secrets.randbelow(20000)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0offsetctl-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            reservation.close()
        else:
            _reservations.append(reservation)
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def locked(path):
    """Keeps other processes out of the block."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@functools.cache
def _reaper():
    return subprocess.Popen(
        ["bash", "-c", _REAPER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )


class Child:
    """A process in a group of its own. Its output goes to the file `log`; the other options are
    those of subprocess.Popen. As a context manager it stops at the end of the block."""

    def __init__(self, command, log=None, **options):
        self.command = [os.fspath(x) if isinstance(x, os.PathLike) else str(x) for x in command]
        self.log_file = Path(log) if log else None
        with open(log or os.devnull, "ab") as sink:
            options = {"stdin": subprocess.DEVNULL, "stdout": sink, "stderr": sink, **options}
            self.popen = subprocess.Popen(self.command, start_new_session=True, **options)
        self.pid = self.popen.pid
        self._ended = False
        _reaper().stdin.write(f"add {self.pid}\n".encode())

    @property
    def running(self):
        return self.popen.poll() is None

    @property
    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file else ""

    def until(self, check, timeout=120, **options):
        """Like eventually(), but gives up at once, with the log, if the process ends."""

        def check_while_alive():
            was_running = self.running
            value = check()
            if not value and not was_running:
                raise RuntimeError(
                    f"{self.command[0]} ended with {self.popen.returncode}:\n{self.log[-4000:]}"
                )
            return value

        try:
            return eventually(check_while_alive, timeout, **options)
        except AssertionError as error:
            error.add_note(self.log[-4000:])
            raise

    def wait_for_port(self, port, timeout=120):
        self.until(lambda: is_listening(port), timeout)
        return self

    def signal(self, number):
        self.popen.send_signal(number)

    def stop(self, grace=10):
        """SIGTERM, and SIGKILL after `grace` seconds. Returns the exit status."""
        self.popen.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.popen.wait(grace)
        return self.kill()

    def kill(self):
        """SIGKILL for the process and all that it started. Returns the exit status."""
        if not self._ended:
            self._ended = True
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            _reaper().stdin.write(f"remove {self.pid}\n".encode())
        return self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
