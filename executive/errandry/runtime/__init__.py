"""Running a mission: the tick loop, calls, knowledge, the lifecycle and the results."""
