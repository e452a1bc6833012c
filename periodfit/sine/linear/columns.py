"""The regression's columns other than its tones, each with a name and a kind."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Mask

Kind = Literal["trend", "shift", "regressor", "category"]
LEVEL: tuple[Kind, ...] = ("trend", "shift")
COVARIATES: tuple[Kind, ...] = ("regressor", "category")
"""The kinds that are known at future times too."""


class Column(NamedTuple):
    name: str
    kind: Kind


@dataclass(frozen=True)
class Design:
    columns: tuple[Column, ...]
    matrix: Floats
    """Columns by rows of the record."""

    def __len__(self) -> int:
        return len(self.columns)

    def of_kind(self, *kinds: Kind) -> Mask:
        return np.array([column.kind in kinds for column in self.columns])

    def values(self, *kinds: Kind) -> Floats:
        return self.matrix[self.of_kind(*kinds)]
