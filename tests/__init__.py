"""The tests, in one folder for each package. What they share is in `tests.support`."""

import pytest

pytest.register_assert_rewrite("tests.support")
