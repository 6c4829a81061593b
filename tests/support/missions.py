"""Pieces of missions on the tests' own plugins."""

HEADER = "name: test\nuses: [bench]\n"
WORLD = "world:\n  objects: {Thing: [a, bb], Tool: [saw], Place: [shelf, drawer]}\n"
"""The first lines of a mission on the bench plugin."""

CLEAN = "all(not dirty(r) for r in Room)"
"""The cleaning plugin's goal."""
