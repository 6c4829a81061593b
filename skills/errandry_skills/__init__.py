"""The built-in skills, and the controllers that carry them out."""

from errandry.folders import ensure_kernel_cache

ensure_kernel_cache()
