"""The condition language, and the ground model that it compiles to."""
