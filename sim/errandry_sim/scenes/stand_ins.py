"""Faults that stand in for a scene's disturbances on the `model` backend, written as a mission's `faults` are."""

from typing import Any

Faults = list[dict[str, Any]]

MAX_CHANCE = 0.5
"""A fault is drawn for every call, while most disturbances strike once a run. At this chance, so does it on average."""


def stand_in(chance: float, reason: str, effects: str = "", when: str = "True") -> Faults:
    """List one fault, or none if it has no chance."""
    return [{"chance": min(chance, MAX_CHANCE), "reason": reason, "effects": effects, "if": when}] if chance else []
