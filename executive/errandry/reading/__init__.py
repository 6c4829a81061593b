"""Users' files, and YAML that remembers its lines."""
