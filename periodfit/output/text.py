"""Names from users' files, made safe to show. Nothing numeric is imported here."""

import re

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters spelled out, so that they cannot drive a terminal or break an SVG."""
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
