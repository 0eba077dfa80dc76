"""Real servers, judges and a runner for the binary. The small things that every test needs."""

import os
import secrets
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("OFFSETCTL_DEV_CACHE") or Path.home() / ".cache/offsetctl-dev")


def unique(prefix="t"):
    """A name that no other test on a shared server has."""
    return f"{prefix}-{secrets.token_hex(5)}"


def eventually(check, timeout=60, *, interval=0.1, ignoring=(AssertionError,)):
    """Polls until check() gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := check():
                return value
        except ignoring:
            if time.monotonic() > deadline:
                raise
        else:
            assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(interval)
