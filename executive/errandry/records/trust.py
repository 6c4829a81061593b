"""The plugin files that a record may have loaded. That is noted in the user's own folder, never in the record."""

import hashlib
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from errandry.folders import state_folder


def trust(plugins: Iterable[Path]) -> None:
    """Note plugin files that the user has loaded, as they are now."""
    for plugin in plugins:
        try:
            note = _note(plugin)
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
        except OSError as error:
            logging.getLogger(__name__).warning(
                "`resume` will need --plugin %s, as it was not noted: %s", plugin, error
            )


def is_trusted(plugin: Path) -> bool:
    """Tell whether the user has recorded a run with this very file."""
    return os.path.isfile(_note(plugin))  # noqa: PTH113


def _note(plugin: Path) -> Path:
    return state_folder() / "plugins" / hashlib.sha256(bytes(plugin) + b"\0" + plugin.read_bytes()).hexdigest()
