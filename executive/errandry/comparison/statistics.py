"""95% intervals. SciPy's statistics take most of a second to import, so they are imported when they are used."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

_RESAMPLES = 2000
_MAX_DRAWS_AT_ONCE = 2_000_000
_ROUNDING = 1e-9
"""Values that are this close differ only by floating-point error."""


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """Give the Wilson score interval of a proportion."""
    from scipy import stats

    low, high = stats.binomtest(int(successes), trials).proportion_ci(method="wilson")
    return round(float(low), 6), round(float(high), 6)


def bootstrap(values: Sequence[float]) -> dict[str, Any] | None:
    """Give the mean with its percentile-bootstrap interval. The resampling is seeded."""
    if not values:
        return None
    low = high = mean = fmean(values)
    if max(values) - min(values) > _ROUNDING:
        import numpy as np
        from scipy import stats

        batch = 1 + _MAX_DRAWS_AT_ONCE // len(values)
        result = stats.bootstrap([values], np.mean, n_resamples=_RESAMPLES, batch=batch, method="percentile", rng=0)
        low, high = map(float, result.confidence_interval)
    return {"mean": round(mean, 6), "ci": [round(low, 6), round(high, 6)]}
