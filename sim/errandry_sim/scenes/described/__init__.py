"""A scene that a mission file describes: a robot from a URDF, and the bodies around it."""
