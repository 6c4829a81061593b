"""Plugins that the comparison adds to the built-in jobs: skills that are new, and skills that are declared wrongly."""
