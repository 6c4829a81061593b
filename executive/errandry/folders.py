"""A place for compiled kernels where numba has none, as in a container whose only writable folder is /tmp."""

import os
import sys
from pathlib import Path


def ensure_kernel_cache() -> None:
    """numba tries NUMBA_CACHE_DIR, the package's folder and the user's cache, and refuses to run without one."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", "/"), ".cache"))
    usual = Path(__file__).parent, cache if os.access(cache, os.F_OK) else cache.parent
    if sys.platform == "win32" or "NUMBA_CACHE_DIR" in os.environ or any(os.access(each, os.W_OK) for each in usual):
        return
    import tempfile

    folder = Path(tempfile.gettempdir(), f"errandry-kernels-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    private = found.st_uid == os.getuid() and not found.st_mode & 0o077  # numba runs what it finds there
    os.environ["NUMBA_CACHE_DIR"] = str(folder) if private else tempfile.mkdtemp()
