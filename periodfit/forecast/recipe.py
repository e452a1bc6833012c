"""The user's choice of model and options: checked once, then turned into each series' `Settings`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from periodfit.core.errors import PeriodfitWarning, UsageError
from periodfit.core.network_options import NetworkOptions
from periodfit.core.options import Span, build, declared, flag, given
from periodfit.core.settings import Settings
from periodfit.forecast import registry
from periodfit.forecast.limits import Limits
from periodfit.forecast.options import LimitOptions

if TYPE_CHECKING:
    from periodfit.forecast.pooling import Groups
    from periodfit.timeline.timeline import Timeline


@dataclass(frozen=True)
class Recipe:
    entry: registry.Entry
    common: Settings
    spans: Mapping[str, Any]
    """The settings that are still as the user wrote them, because their unit depends on the series."""
    limits: Limits | None = None
    """None leaves them to the data."""
    groups: Groups | None = None
    """With --pool, what there is to borrow."""

    def settings(self, timeline: Timeline) -> Settings:
        lengths = {keyword: _measured(span, timeline, flag(keyword)) for keyword, span in self.spans.items()}
        settings = build(Settings, lengths, self.common)
        if settings.min_period and settings.max_period and settings.min_period >= settings.max_period:
            raise UsageError(
                "--min-period {min_period} must be below --max-period {max_period}".format_map(self.spans)
            )
        return settings


def recipes(models: Sequence[str], keywords: Mapping[str, Any]) -> list[Recipe]:
    """One recipe per model, each with the options it uses. An option that none of them uses is refused."""
    entries = [registry.find(model, keywords.get("solver")) for model in models]
    _refuse_unused(entries, keywords)
    if keywords.get("device") == "cuda" and not (any(one.on_torch for one in entries) or "blend" in keywords):
        warnings.warn(
            f"{entries[0]} runs on the CPU: --device cuda is for --blend, --solver gradient and networks",
            PeriodfitWarning,
            stacklevel=2,
        )
    return [_recipe(entry, keywords) for entry in entries]


def _refuse_unused(entries: list[registry.Entry], keywords: Mapping[str, Any]) -> None:
    used = frozenset().union(*(entry.options for entry in entries))
    chosen = " or ".join(map(str, entries))
    for keyword in sorted(keywords.keys() & registry.PARTICULAR_OPTIONS - used):
        users = ", ".join(str(entry) for entry in registry.ENTRIES if keyword in entry.options)
        raise UsageError(f"{flag(keyword)} is not used by {chosen}: drop it, or choose {users}")
    if "solver" in keywords and not any(entry.solver for entry in entries):
        raise UsageError(f"--solver is not used by {chosen}: drop it, or choose {registry.DEFAULT_MODEL}")


def _recipe(entry: registry.Entry, keywords: Mapping[str, Any]) -> Recipe:
    unused = registry.PARTICULAR_OPTIONS - entry.options
    own = {keyword: value for keyword, value in keywords.items() if keyword not in unused}
    chosen = given(own | {"solver": entry.solver}, Settings)
    spans = {name: chosen.pop(name) for name in list(chosen) if declared(Settings)[name].accepts == Span}
    common = build(Settings, chosen, Settings(entry.name, network=build(NetworkOptions, own)))
    bounds = build(LimitOptions, own).bounds
    return Recipe(entry, common, spans, None if bounds is None else Limits.stated(bounds))


def _measured(span: Any, timeline: Timeline, option: str) -> float | tuple[float, ...]:
    if isinstance(span, tuple):
        return tuple(named_period(one, timeline, option) for one in span)
    return timeline.period(span, option)


def named_period(span: Any, timeline: Timeline, option: str) -> float:
    """A duration, or else a tidal constituent's name."""
    try:
        return timeline.period(span, option)
    except UsageError:
        from periodfit.sine.detect import tides

        if (wave := tides.known().get(str(span).strip().upper())) is None:
            raise
    if not timeline.axis.days_per_unit:
        raise UsageError(f"{option} {span} needs the unit of the time column: give --time-unit")
    return 1 / tides.frequency(wave, timeline.axis.days_per_unit)
