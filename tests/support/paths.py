"""Where the checkout, the installed command and the tests' own plugins are."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ERRANDRY = str(Path(sys.executable).with_name("errandry"))
GREENHOUSE = ROOT / "examples/greenhouse"

PLUGINS = Path(__file__).with_name("plugins")
BENCH = PLUGINS / "bench.py"
BUILDING = PLUGINS / "building.py"
PACKING = PLUGINS / "packing.py"
CLEANING = PLUGINS / "cleaning.py"
FERRY = PLUGINS / "ferry.py"
HAULIER = PLUGINS / "haulier.py"
COURIER = PLUGINS / "courier.py"
PACKER = PLUGINS / "packer.py"
VINEYARD = PLUGINS / "vineyard.py"
MOWER = PLUGINS / "mower.py"
BAKERY = PLUGINS / "bakery.py"
ROADS = PLUGINS / "roads.py"
ATTIC = PLUGINS / "attic.py"
