"""The scene of the fetch job: a mobile manipulator and a mug in a building."""
