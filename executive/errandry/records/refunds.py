"""Giving back the time of what a crash cut short, since that starts anew when the run is resumed."""

from collections import defaultdict

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.runtime.call import Call
from errandry.runtime.run import Run
from errandry.tree.control import Timeout, ancestors
from errandry.tree.foreign import ForeignNode


def refund_lost_time(run: Run) -> None:
    """Extend the mission's limit, and each timeout, by the longest that anything under it has been running."""
    context = run.context
    restarted: list[tuple[Behaviour | None, Call | ForeignNode]] = [(call.step.node, call) for call in context.running]
    for leaf, foreign in run.foreign_nodes.items():
        if leaf.status == Status.RUNNING and not leaf.children:
            restarted.append((leaf, foreign))
    longest, refunds = 0.0, defaultdict[Timeout, float](float)
    for node, activity in restarted:
        lost, activity.began = context.time - activity.began, context.time
        longest = max(longest, lost)
        for timeout in ancestors(node):
            if isinstance(timeout, Timeout):
                refunds[timeout] = max(refunds[timeout], lost)
    context.refunded_seconds += longest
    for timeout, seconds in refunds.items():
        timeout.deadline += seconds
