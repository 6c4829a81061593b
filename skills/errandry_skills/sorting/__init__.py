"""The sorting plugin: a quadruped carries cubes through a door and sorts them into boxes."""
