"""The py_trees nodes that missions compile to, and their pictures."""
