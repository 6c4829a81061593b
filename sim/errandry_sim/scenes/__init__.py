"""The scenes, each in a folder with the name that `world.scene` gives it."""
