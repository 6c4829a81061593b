"""Backends carry skills out: on a robot, in a simulation, or on the declarations alone."""
