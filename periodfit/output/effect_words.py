"""The largest effects as a person would say them."""

from __future__ import annotations

from collections.abc import Sequence

from periodfit.core.findings import Effect
from periodfit.output.text import printable

EFFECTS_NAMED = 4
CLEAR = 2.5
"""Standard errors."""


def effects(listed: Sequence[Effect]) -> str:
    """Sentences that each start with a space, or nothing."""
    clear = [effect for effect in listed if effect.swing and abs(effect.size) > CLEAR * effect.error]
    text = " No effect stands out from the noise." if listed else ""
    if clear:
        named = "; ".join(map(_describe, clear[:EFFECTS_NAMED]))
        text = f" {'Largest effects' if clear[EFFECTS_NAMED:] else 'Effects'}: {named}."
    if unmet := [repr(effect.name) for effect in listed if effect.form == "unmet"]:
        text += f" No row shows what {', '.join(unmet[:EFFECTS_NAMED])} does, so it only widens the bands."
    return text


def _describe(effect: Effect) -> str:
    name = printable(effect.name)
    if effect.form == "off":
        return f"{name} switches the series off"
    size = f"{effect.size:+,.0f}" if 100 <= abs(effect.size) < 1e12 else f"{effect.size:+.3g}"
    return f"{name} {size}{' per unit' * (effect.form == 'slope')}"
