"""Text for messages and for a terminal."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

# Control characters, line separators, direction overrides and lone surrogates.
_HARMFUL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name can neither move the cursor nor start a line."""
    return _HARMFUL.sub(lambda match: ascii(match.group())[1:-1], text)


def counted(number: int, noun: str) -> str:
    """Write "1 skill" or "2 skills"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def composed(text: str) -> str:
    """Give the usual spelling of text with accents. Some programs save a letter and its accent apart."""
    return unicodedata.normalize("NFC", text)


def listed(names: Iterable[str], limit: int) -> str:
    """Write the first few names, with "..." if there are more."""
    first = list(itertools.islice(names, limit + 1))
    return ", ".join([*first[:limit], "..."] if len(first) > limit else first)


def plural(noun: str) -> str:
    """Give the plural of one of errandry's own nouns."""
    return noun[:-1] + "ies" if noun.endswith("ty") else noun + "s"
