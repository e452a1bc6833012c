"""What every experiment is given: its size, its folders, and ways to show a result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
import torch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from periodfit.output.plots import canvas

QUICK_STEPS = 10


@dataclass(frozen=True)
class Lab:
    name: str
    out: Path
    data: Path
    quick: bool
    full: bool = False
    """The report's own sizes for its image and text experiments, which are otherwise scaled down."""

    def size(self, quick: int, scaled: int, full: int) -> int:
        return quick if self.quick else full if self.full else scaled

    @property
    def device(self) -> torch.device:
        """For the image and text experiments. Only a full run takes a GPU; the others give CPU times."""
        return torch.device("cuda" if self.full and torch.cuda.is_available() else "cpu")

    def steps(self, count: int) -> int:
        return QUICK_STEPS if self.quick else count

    def seeds(self, count: int) -> range:
        return range(1 if self.quick else count)

    @property
    def product_options(self) -> dict[str, Any]:
        """For a network of the product, which otherwise runs with its defaults."""
        return {"device": "cpu", "steps": QUICK_STEPS if self.quick else None}

    @contextmanager
    def figure(self, height: float, mosaic: Sequence[Sequence[str]], **sharing: Any) -> Iterator[Any]:
        """Panels by title. On leaving, the figure gets one key and is saved under the experiment's name."""
        with canvas.new_figure(height) as figure, matplotlib.rc_context({"text.parse_math": True}):
            panels = figure.subplot_mosaic([list(row) for row in mosaic], **sharing)
            for title, axes in panels.items():
                axes.set_title(title, fontsize=9.5)
            yield panels
            canvas.legend(figure)
            image = BytesIO()
            figure.savefig(image, dpi=30 if self.quick else 100)
        # A palette makes the file a third of the size.
        small = Image.open(image).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
        small.save(self.out / f"{self.name}.png", optimize=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines), end="\n\n")


def draw_epochs(axes: Any, runs: Mapping[str, Sequence[Sequence[float]]], **look: Any) -> None:
    """A line over the epochs for each seed of each run. `look` is for `Axes.set`."""
    for name, colour in coloured(runs).items():
        for curve in runs[name]:
            axes.plot(range(1, len(curve) + 1), curve, ".-", color=colour, linewidth=1, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="epoch", **look)


def coloured(names: Iterable[str]) -> Mapping[str, str]:
    return dict(zip(names, canvas.PALETTE, strict=False))


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}" if value > 1 else f"{value:.2g}"
