"""The selector interface, and the selectors that need no search or training."""
