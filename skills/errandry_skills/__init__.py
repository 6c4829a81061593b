"""The built-in skills, and the controllers that carry them out."""
