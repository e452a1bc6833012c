"""The largest effects as a person would say them."""

from __future__ import annotations

from collections.abc import Mapping

from periodfit.core.findings import Effect
from periodfit.forecast.batch import Id
from periodfit.forecast.effects import findings_of
from periodfit.forecast.forecaster import Forecaster
from periodfit.output.text import printable

EFFECTS_NAMED = 4
CLEAR = 2.5
"""Standard errors."""


def effects(forecasters: Mapping[Id, Forecaster]) -> str:
    """Sentences that each start with a space, or nothing."""
    if None not in forecasters:
        return ""
    listed = findings_of(forecasters[None]).effects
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
