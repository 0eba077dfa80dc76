"""Loads each module of harness/ that defines a fixture, so a new one needs no entry here."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
pytest_plugins = [
    f"harness.{module.stem}"
    for module in sorted((Path(__file__).parent / "harness").glob("*.py"))
    if "@pytest.fixture" in module.read_text()
]
