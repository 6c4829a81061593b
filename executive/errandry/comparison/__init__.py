"""Comparing selectors on paired seeds. `study.compare` is the way in."""
