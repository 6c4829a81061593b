"""The tests, in one folder for each package. What they share is in `tests.support`."""
