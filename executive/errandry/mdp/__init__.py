"""Markov decision processes over a ground model, for the `adaptive` selector and for the best possible policy."""
