"""Serving several orders at once: which step of which order comes next, and when to recharge."""
