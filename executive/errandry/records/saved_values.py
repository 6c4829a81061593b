"""The values that a run goes on to use, as a tape keeps them."""

import base64
import json
from typing import Any

from errandry.records.snapshot import Classes, Restorer, Saver, Unsavable
from errandry.runtime.values import plain


def encode_value(value: Any, classes: Classes) -> list[str]:
    """Give a value and its arrays as text. One that cannot come back as it is comes back as plain data."""
    try:
        data = (saver := Saver(classes)).exactly(value)
    except Unsavable:
        data = (saver := Saver(classes)).exactly(plain(value, whole=True))
    return [json.dumps(data), base64.b64encode(b"".join(each.tobytes() for each in saver.arrays)).decode()]


def decode_value(texts: list[str], classes: Classes) -> Any:
    """Give back what `encode_value` was given."""
    return Restorer(classes, base64.b64decode(texts[1])).decode(json.loads(texts[0]))
