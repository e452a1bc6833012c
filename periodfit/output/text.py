"""Names from users' files, made safe to show. Nothing numeric is imported here."""

import math
import re

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters spelled out, so that they cannot drive a terminal or break an SVG."""
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def number(value: float, digits: int = 4) -> str:
    """To `digits` significant digits, but with every digit before the point."""
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"
