import pytest

from errandry.comparison.statistics import bootstrap, wilson


def test_intervals():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(10, 10) == pytest.approx((0.7225, 1), abs=1e-4)
    assert bootstrap([0, 2] * 200)["ci"] == pytest.approx([0.9, 1.1], abs=0.015)
