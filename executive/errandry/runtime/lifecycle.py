"""The states of a run."""

from collections.abc import Callable

from transitions import Machine

END_STATES = ("succeeded", "failed", "stopped")


class Lifecycle:
    """A run's state machine: ready -> running <-> paused, and from any of those through stopping to an end state."""

    state: str
    trigger: Callable[[str], bool]

    def __init__(self) -> None:
        Machine(
            self,
            states=["ready", "running", "paused", "stopping", *END_STATES],
            initial="ready",
            transitions=[
                ["start", "ready", "running"],
                ["pause", "running", "paused"],
                ["resume", "paused", "running"],
                ["wind_down", ["ready", "running", "paused"], "stopping"],
                *([f"end_{state}", "stopping", state] for state in END_STATES),
            ],
            auto_transitions=False,
        )
