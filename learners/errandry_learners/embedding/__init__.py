"""The skill-embedding policy: one network scores any skill from its declaration."""
