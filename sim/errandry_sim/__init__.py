"""Simulated scenes, robots and sensors."""
