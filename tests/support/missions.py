"""Pieces of missions on the tests' own plugins."""

HEADER = "name: test\nuses: [bench]\n"
WORLD = "world:\n  objects: {Thing: [a, bb], Tool: [saw], Place: [shelf, drawer]}\n"
"""The first lines of a mission on the bench plugin."""

CLEAN = "all(not dirty(r) for r in Room)"
"""The cleaning plugin's goal."""


def delivery(parcel, source, destination, **more):
    """Write an order for the courier."""
    facts, goal = [f"lies_in({parcel}, p{source})"], f"lies_in({parcel}, p{destination})"
    return {"objects": {"Parcel": [parcel]}, "facts": facts, "goal": goal, **more}
