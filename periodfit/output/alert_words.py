"""What `check` found, as a person would say it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from periodfit.forecast.alerts.checking import Checked
from periodfit.forecast.batch import Id
from periodfit.forecast.table import Table
from periodfit.output import words
from periodfit.reading.series import count_of


def abnormal_share(checked: Mapping[Id, Checked]) -> str:
    abnormal = sum(int(result.verdicts.abnormal.sum()) for result in checked.values())
    rows = count_of(sum(len(result.series) for result in checked.values()), "row")
    return f"{f'{abnormal:,}' if abnormal else 'none'} of {rows} abnormal"


def summary(checked: Mapping[Id, Checked], reports: Iterable[Table]) -> str:
    history = {id: result.series for id, result in checked.items()}
    if not any(map(len, history.values())):
        return "Checked nothing: the rows fill no whole bin yet, or are excluded."
    kinds = Counter(kind for table in reports for kind in table.columns.get("kind", ()))
    incidents = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    return f"{words.reading(history)} Found {abnormal_share(checked)}." + f" Incidents: {incidents}." * bool(
        kinds
    )
