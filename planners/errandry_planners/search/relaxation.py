"""What can be reached if nothing is ever deleted, and the operators that matter to a goal."""

from collections.abc import Sequence

from errandry_planners.search.masks import MaskDomain, Op

Achievers = list[tuple[Op, int]]
"""Operators in the order that they first add something, each with the literals that it is the first to give."""


def explore(ops: Sequence[Op], reached: int, wanted: int = -1) -> tuple[int, Achievers]:
    """Fire operators in layers until `wanted` is reached or nothing more can be."""
    achievers: Achievers = []
    while reached & wanted != wanted:
        waiting, grown = [], reached
        for op in ops:
            if op.needs & reached != op.needs:
                waiting.append(op)
            elif fresh := op.gives & ~grown:
                grown |= fresh
                achievers.append((op, fresh))
        if grown == reached:
            break
        reached, ops = grown, waiting
    return reached, achievers


def relaxed_plan(achievers: Achievers, wanted: int) -> tuple[list[Op], int]:
    """Pick out the operators that give `wanted`, last first, and every literal that they and the goal need."""
    plan = []
    for op, fresh in reversed(achievers):
        if fresh & wanted:
            plan.append(op)
            wanted |= op.needs
    return plan, wanted


def useful(domain: MaskDomain, ops: Sequence[Op], literals: int, wanted: int, restoring: bool = False) -> list[Op]:
    """Keep the operators that can be reached from `literals` and that lead to `wanted`, in their order.

    With `restoring`, those that put back what a kept operator destroys are kept as well.
    """
    reached, _ = explore(ops, literals)
    reachable = rest = [op for op in ops if op.needs & reached == op.needs]
    while True:
        before, waiting = wanted, []
        for op in rest:
            if not op.gives & wanted:
                waiting.append(op)
            else:
                wanted |= op.reads | op.delete | op.add << domain.width if restoring else op.reads
        if wanted == before:
            return [op for op in reachable if op.gives & wanted]
        rest = waiting
