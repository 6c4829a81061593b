"""Keeping a long run's page small enough for a browser, by showing its scene less often. No event is left out."""

from collections.abc import Iterable, Iterator
from typing import Any

MAX_SCENE_BYTES = 20_000_000
DETAIL_SECONDS = 300.0
"""On each side of a time that the user asks to see in full."""


def thinned(frames: Iterable[dict[str, Any]], stride: int, detail: float | None = None) -> Iterator[dict[str, Any]]:
    """Give every `stride`-th picture of the scene and every `stride`-th map, with what has changed since the last."""
    pending: dict[str, dict[str, Any]] = {"figures": {}, "belief": {}}
    pictures = maps = 0
    for frame in frames:
        is_detailed = detail is not None and abs(frame["t"] - detail) <= DETAIL_SECONDS
        figures, belief = frame.pop("figures", {}), frame.pop("belief", {})
        if "map" in belief:
            if maps % stride and not is_detailed:
                del belief["map"]
            maps += 1
        pending["figures"].update(figures)
        pending["belief"].update(belief)
        is_picture = bool(figures or belief)
        if (is_picture and (is_detailed or pictures % stride == 0)) or "result" in frame:
            frame.update({key: changes for key, changes in pending.items() if changes})
            pending = {"figures": {}, "belief": {}}
        pictures += is_picture
        if frame.keys() - {"kind", "t"}:
            yield frame
