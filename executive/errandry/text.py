"""Keeping users' text harmless in a terminal."""


def printable(text: str) -> str:
    """Spell out control characters, so that a name can neither move the cursor nor start a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
