"""pytest fixtures for testing plugins. pytest loads them at every start, so the work is imported when it is used."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from errandry.testing.outcomes import Returns as Returns

if TYPE_CHECKING:
    from errandry.runtime.results import Result
    from errandry.testing.trials import Trial


@pytest.fixture(scope="session")
def run_skill() -> Callable[..., "Trial"]:
    """run_skill(mission, call, facts=..., after=..., prepare=..., backend=...) runs one errandry skill."""
    from errandry.testing import trials

    return trials.run_skill


@pytest.fixture(scope="session")
def check_effects() -> Callable[..., "Trial"]:
    """check_effects(mission, call, ...) is run_skill, and fails unless the real effects are the declared ones."""
    from errandry.testing import trials

    return trials.check_effects


@pytest.fixture(scope="session")
def force_outcomes() -> Callable[..., "Result"]:
    """force_outcomes(mission, {skill: outcomes}, ...) runs an errandry mission in which some calls end as told."""
    from errandry.testing import forcing

    return forcing.force_outcomes
