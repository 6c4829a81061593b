"""The files that 0.1.0 wrote or showed, in tests/release/frozen."""

import json
import zipfile

from tests.support.paths import ROOT

FROZEN = ROOT / "tests/release/frozen"
EXPECTED = json.loads((FROZEN / "expected.json").read_text())


def unpack(name, folder):
    with zipfile.ZipFile(FROZEN / name) as archive:
        archive.extractall(folder)
    return folder


def settle(path, folder):
    """Make a file that names the folder it was written in name this one."""
    path.write_text(path.read_text(encoding="utf-8").replace("FOLDER", str(folder)), encoding="utf-8")
    return path
