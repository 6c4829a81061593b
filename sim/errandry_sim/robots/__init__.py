"""The simulated robots, with their motors and sensors."""
