"""Selectors that learn."""
