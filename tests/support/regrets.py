"""Scoring a selector against the best possible policy."""

import errandry
from errandry.comparison.regret import RegretMeter


def scored(mission, selector, model=None, seeds=range(10_001, 10_021)):
    """Give the regret and the best policy's seconds, or None if there is no yardstick."""
    regrets = []
    for seed in seeds:
        execution = errandry.Execution(mission, selector=selector, backend="model", seed=seed, model=model)
        meter = RegretMeter(execution)
        regrets.append(meter.regret(execution.run().success))
    if not all(regrets):
        return None
    wasted, best = map(sum, zip(*regrets, strict=True))
    return wasted / best, best / len(regrets)
