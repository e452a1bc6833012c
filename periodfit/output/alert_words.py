"""What `check` found, as a person would say it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from periodfit.forecast.alerts.checking import Checked
from periodfit.forecast.batch import Id
from periodfit.output import words
from periodfit.reading.series import count_of


def abnormal_share(checked: Mapping[Id, Checked]) -> str:
    abnormal = sum(int(result.abnormal.sum()) for result in checked.values())
    rows = count_of(sum(len(result.rows) for result in checked.values()), "row")
    return f"{f'{abnormal:,}' if abnormal else 'none'} of {rows} abnormal"


def summary(checked: Mapping[Id, Checked]) -> str:
    history = {id: result.series for id, result in checked.items()}
    if not any(map(len, history.values())):
        return "Checked nothing: the rows fill no whole bin yet."
    return f"{words.reading(history)} Found {abnormal_share(checked)}.{_details(checked)}"


def _details(checked: Mapping[Id, Checked]) -> str:
    tables = [result.incidents for result in checked.values() if result.incidents is not None]
    if kinds := Counter(kind for table in tables for kind in table.columns["kind"]):
        return f" Incidents: {', '.join(f'{count:,} {kind}' for kind, count in kinds.most_common())}."
    inside = sum(map(_within_range, checked.values()))
    return f" {inside:,} would pass alone, but not as a stretch: --incidents names it." if inside else ""


def _within_range(checked: Checked) -> int:
    value, lower, upper = (checked.rows.columns[name] for name in ("value", "lower", "upper"))
    return int(np.count_nonzero(checked.abnormal & (lower <= value) & (value <= upper)))
