"""Q-learning over a table of features."""
