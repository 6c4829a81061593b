"""The scene of the sorting job: cubes, a door and a table in a row."""
