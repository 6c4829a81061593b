"""The 2-D fetch task: its floors, its batched robots, and its scene."""
