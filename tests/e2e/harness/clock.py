"""Steps the wall clock of one installation, and leaves the machine's alone."""

from harness import ROOT
from harness.runner import BINARY

_BESIDE = BINARY.with_name("libstepped_clock.so")
_LIBRARY = _BESIDE if _BESIDE.exists() else ROOT / "build/dev" / _BESIDE.name


class WallClock:
    """The clock of each process that `offsetctl` starts from now on, `ahead` seconds ahead."""

    def __init__(self, offsetctl, ahead=0):
        assert _LIBRARY.exists(), f"{_LIBRARY} is not built"
        self._link, self._ahead = offsetctl.directory / "clock", 0
        offsetctl.env |= {"LD_PRELOAD": _LIBRARY, "STEPPED_CLOCK": self._link}
        offsetctl.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        self.step(ahead)

    def step(self, seconds):
        """Takes effect at once, also in processes that are running."""
        self._ahead += seconds
        draft = self._link.with_suffix(".new")
        draft.symlink_to(str(self._ahead))
        draft.replace(self._link)
