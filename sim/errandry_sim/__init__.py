"""Simulated scenes, robots and sensors."""

from errandry.folders import ensure_kernel_cache

ensure_kernel_cache()
