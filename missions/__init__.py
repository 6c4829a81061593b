"""The built-in missions."""

from pathlib import Path

from errandry import hook


@hook
def register_missions() -> dict[str, Path]:
    """Offer every mission file in this folder under its name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
