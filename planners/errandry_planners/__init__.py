"""Selectors that search."""
