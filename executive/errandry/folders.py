"""The folders in which errandry keeps things for the user."""

import os
import sys
import tempfile
from pathlib import Path


def cache_folder() -> Path:
    """Give the folder of the models that comparisons have trained."""
    return Path(os.environ.get("ERRANDRY_CACHE") or _user_cache() / "errandry").resolve()


def state_folder() -> Path:
    """Give the folder of what the user has decided, such as the plugin files that they trust."""
    import platformdirs

    return platformdirs.user_state_path("errandry", appauthor=False)


def ensure_kernel_cache() -> None:
    """Give numba a folder for compiled kernels if it has none, as in a container where only /tmp is writable.

    It tries NUMBA_CACHE_DIR, the package's folder and the user's cache, and refuses to run without one.
    """
    if sys.platform == "win32" or "NUMBA_CACHE_DIR" in os.environ or os.access(Path(__file__).parent, os.W_OK):
        return
    cache = _user_cache()
    if os.access(cache if os.access(cache, os.F_OK) else cache.parent, os.W_OK):
        return
    folder = Path(tempfile.gettempdir(), f"errandry-kernels-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    is_private = found.st_uid == os.getuid() and not found.st_mode & 0o077  # numba runs what it finds there
    os.environ["NUMBA_CACHE_DIR"] = str(folder) if is_private else tempfile.mkdtemp()


def _user_cache() -> Path:
    import platformdirs  # late, since every command's start-up passes through this module

    return platformdirs.user_cache_path()
