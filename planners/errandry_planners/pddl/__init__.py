"""PDDL in and out. `solving.plan` solves files, and `writer.export` writes a mission's."""
