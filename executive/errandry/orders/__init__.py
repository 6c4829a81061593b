"""Orders: goals that arrive while the robot works, with the objects and facts that they bring."""
