"""The look that all figures share, and their way into a file."""

from __future__ import annotations

import math
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from periodfit.core.errors import PeriodfitWarning, UsageError
from periodfit.forecast.batch import Id
from periodfit.output.files import PathLike, writing
from periodfit.output.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, BLUE, RED, GREY, ORANGE, GREEN = "#3b4148", "#1667b1", "#cf3a27", "#8d959e", "#e08a00", "#1a9772"
PALETTE = (BLUE, ORANGE, GREEN, RED, "#8a5bb8", "#8c6146", "#d267a8", "#4db1d9")
WIDTH = 10.0
MAX_PANELS = 12
MAX_NAME = 60
UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""Each format, with the metadata that keeps its bytes the same from run to run."""
FONTS = (
    *("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic"),
)
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Column names may hold dollar signs.
    "font.size": 9.5,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.xmargin": 0.01,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 10),
    "grid.color": "#e9ecef",
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "periodfit",
    "pdf.fonttype": 42,
}


@contextmanager
def new_figure(height: float) -> Iterator[Figure]:
    with _styled():
        from matplotlib.figure import Figure

        yield Figure(figsize=(WIDTH, height), layout="constrained")


def small_multiples(ids: Sequence[Id], title: str, draw: Callable[[Axes, Id], None]) -> Figure:
    """A panel for each of the first series of a batch."""
    shown = ids[:MAX_PANELS]
    columns = 1 if len(shown) <= 3 else 2 if len(shown) <= 8 else 3
    rows = math.ceil(len(shown) / columns)
    with new_figure(0.9 + 2.1 * rows) as figure:
        for number, id in enumerate(shown, 1):
            axes = figure.add_subplot(rows, columns, number)
            draw(axes, id)
            axes.set(xlabel="", ylabel="")
            axes.set_title(name(str(id), MAX_NAME * 3 // (2 * columns)), fontsize=9.5)
            axes.tick_params(labelsize=8)
        rest = f" ({len(shown)} of {len(ids):,} series)" if len(ids) > len(shown) else ""
        figure.suptitle(title + rest, x=0.01, ha="left", fontsize=11)
        legend(figure)
    return figure


def legend(figure: Figure) -> None:
    """One key under the panels, where it hides no data."""
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if handles:
        key = figure.legend(
            handles.values(),
            handles,
            loc="outside lower center",
            ncols=math.ceil(len(handles) / math.ceil(len(handles) / 6)),
        )
        for line in key.get_lines():
            line.set(linewidth=1.6, markersize=5, alpha=1)


def share_of_page(axes: Axes) -> float:
    """The panel's part of the figure's width. Narrow panels take fewer ticks and finer lines."""
    spec = axes.get_subplotspec()
    return len(spec.colspan) / spec.get_gridspec().ncols if spec else 1.0


def name(text: str, longest: int = MAX_NAME) -> str:
    text = printable(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def value_title(value_names: Iterable[str]) -> str:
    """What a figure shows. The series of a batch may come from several columns."""
    return name(", ".join(dict.fromkeys(value_names)))


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".") or "png"
    if suffix not in UNDATED:
        raise UsageError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    return suffix


def render(figure: Figure, path: PathLike) -> bytes:
    image, format = BytesIO(), format_of(path)
    with _styled(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(image, format=format, metadata=UNDATED[format])
    if format != "svg" and any("missing from font" in str(warning.message) for warning in caught):
        message = (
            f"{path}: no known font has every letter of the names: use .svg, "
            "or install Noto Sans CJK and clear matplotlib's font cache"
        )
        warnings.warn(message, PeriodfitWarning, stacklevel=2)
    return image.getvalue()


def saved(figure: Figure, path: PathLike | None) -> Figure:
    if path is not None:
        image = render(figure, path)
        with writing(path) as file:
            file.write(image)
    return figure


def _import_matplotlib() -> None:
    """Its import fails if MPLBACKEND names an absent package, as in a notebook's child."""
    if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
        return
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


@contextmanager
def _styled() -> Iterator[None]:
    _import_matplotlib()
    from matplotlib import font_manager, style

    installed = set(font_manager.get_font_names())
    families = [*(font for font in FONTS if font in installed), "sans-serif"]
    with style.context(["default", STYLE | {"font.family": families}]):
        yield
