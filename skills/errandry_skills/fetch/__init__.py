"""The fetch plugin: a mobile manipulator finds a mug and brings it back."""
