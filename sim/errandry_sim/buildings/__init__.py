"""Buildings, and point-goal episodes in them."""
