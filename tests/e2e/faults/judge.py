"""The judge of the other tests can fail."""

import pytest


def test_a_repeated_write_of_the_same_offsets_is_caught(offsetctl, kafka, shifts):
    (name,) = shifts.merge()
    offsetctl("reconcile")
    shifts.assert_each_applied_once()

    kafka.commit(name, shifts.topic, kafka.committed(name, shifts.topic))

    with pytest.raises(AssertionError, match=name):
        shifts.assert_each_applied_once()
