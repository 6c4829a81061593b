"""The scene of the rounds job: a mobile manipulator with a battery, a dock, and mugs on the counters of a building."""
