"""Comparisons whose episodes are written out, not played."""

from functools import cache

import errandry
from errandry.comparison.bundle import Bundle
from errandry.comparison.jobs import EpisodeResult
from errandry.comparison.study import Row
from errandry.comparison.summary import summary

LOST = None


def episode(seed, seconds, late=None, undone=0):
    """Make an episode that took some seconds, or was `LOST`."""
    orders = {} if late is None else {"all": 9, "late": late, "undone": undone}
    if seconds is LOST:
        return EpisodeResult(seed, asked=True, stage="selector", cause="stuck", reason="it is lost", orders=orders)
    return EpisodeResult(seed, success=True, asked=True, skills=5, seconds=seconds, orders=orders)


@cache
def _bundle(suite):
    return Bundle.of(errandry.load("sorting", suite=suite, backend="model"), "model")


def suite_of(selectors, suite="nominal"):
    """Sum up a suite of `sorting`. Each selector has, for each seed, a time or all the arguments of an `episode`."""
    rows = [Row("sorting", "sorting", suite, name, _bundle(suite), []) for name in selectors]
    for row, outcomes in zip(rows, selectors.values(), strict=True):
        row.played = {n: episode(n, *each if isinstance(each, tuple) else [each]) for n, each in enumerate(outcomes)}
    study = errandry.Study(["sorting"], episodes=len(rows[0].played), seed=0, settings=["limits.skills=99"])
    return [summary(study, row, rows) for row in rows]
