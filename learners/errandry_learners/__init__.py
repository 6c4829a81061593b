"""Selectors that learn."""

from errandry.folders import ensure_kernel_cache

ensure_kernel_cache()
