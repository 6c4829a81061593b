"""Plugins: the registry, the hooks, the built-in plugin, and the scaffold for a new one."""
