"""Running code in another process."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.paths import ERRANDRY, ROOT

PATH = os.pathsep.join([str(Path(ERRANDRY).parent), os.environ["PATH"]])
"""A search path on which a shell finds this environment's `errandry` and `python`."""


def python(code):
    """Run code that may import from `tests.support`."""
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=ROOT)
