"""Every option, declared once. A command names the groups it takes and receives them as keywords."""

from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar

import typer

from periodfit.core.network_options import DEVICES, OPTIMIZERS, PENALTIES
from periodfit.forecast.registry import (
    DEFAULT_FALSE_ALARM,
    DEFAULT_MODEL,
    DEFAULT_ORIGINS,
    MODELS,
    SOLVERS,
    flag,
)

Command = TypeVar("Command", bound=Callable[..., int])
Group = Sequence[Parameter]

FORMATS = ("table", "csv", "json")
Data = Annotated[str, typer.Argument(metavar="DATA", help="A table of times and values, or - for stdin.")]
SavedModel = Annotated[str, typer.Argument(metavar="MODEL", help="A file written by fit --save.")]


def takes(*groups: Group) -> Callable[[Command], Command]:
    """Show Typer the groups' options in place of the command's `**options`."""

    def extend(command: Command) -> Command:
        own = [p for p in signature(command).parameters.values() if p.kind != Parameter.VAR_KEYWORD]
        parameters = [*own, *(parameter for group in groups for parameter in group)]
        command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def given(options: dict[str, Any], *groups: Group) -> dict[str, Any]:
    """The options of some groups that the user set."""
    values = {parameter.name: options.get(parameter.name) for group in groups for parameter in group}
    return {name: value for name, value in values.items() if value is not None}


def _group(panel: str, *rows: tuple[str, Any, str, str]) -> Group:
    """Rows are keyword, type, metavar and help. Every default is None, which leaves the choice to the API."""
    parameters = []
    for keyword, kind, metavar, text in rows:
        flags = {"output": ["--output", "-o"], "quiet": ["--quiet", "-q"], "learn_a": ["--learn-a/--fixed-a"]}
        option = typer.Option(
            *flags.get(keyword, [flag(keyword)]),
            metavar=metavar,
            help=text,
            rich_help_panel=panel,
            show_default=False,
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(Parameter(keyword, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return parameters


def _either(choices: Sequence[str]) -> str:
    return f"{', '.join(choices[:-1])} or {choices[-1]}"


READING = _group(
    "Reading",
    ("time", str, "COLUMN", "The time column, by name or by position from 1."),
    ("value", str, "COLUMN", "The column to model."),
    ("error", str, "COLUMN", "Each row's standard error."),
    ("id", str, "COLUMN", "Treat a long table as one series per id."),
    (
        "regressor",
        list[str],
        "COLUMN",
        "A column that explains the value; --at gives its future. Repeatable.",
    ),
    ("decimal", str, "MARK", "The decimal mark, . or , where numbers such as 1.234 leave it open."),
    ("time_format", str, "FORMAT", "How times are written, such as %d/%m/%Y."),
    ("time_unit", str, "UNIT", "The unit of a numeric time column: ms, s, min, h, d, w, mo or y."),
    ("timezone", str, "ZONE", "The series' zone, such as Europe/London."),
    ("train_until", str, "TIME", "Ignore later rows."),
    ("resample", str, "DURATION", "Average into bins, such as 1w."),
    ("max_age", str, "DURATION", "Refuse a feed whose last row is older, such as 2h."),
)
_MODELS = f"{_either(MODELS)}. Default: {DEFAULT_MODEL}."
ONE_MODEL = _group("Model", ("model", str, "NAME", _MODELS))
MANY_MODELS = _group("Model", ("model", list[str], "NAME", f"{_MODELS} Repeatable."))
MODEL = (
    *_group(
        "Model",
        ("solver", str, "NAME", f"How {DEFAULT_MODEL} is fitted: {_either(SOLVERS)}. Default: {SOLVERS[0]}."),
        ("window", float, "R", "Gradient-trained models see time scaled to 0..R. Default: 10."),
        ("device", str, "NAME", f"{_either(DEVICES)}. Default: auto."),
        ("seed", int, "N", "Seed of the gradient-trained models. Default: 0."),
    ),
    *_group(
        "What is known",
        ("period", list[str], "DURATION", "A cycle to keep, such as 24h. Repeatable."),
        ("min_period", str, "DURATION", "The shortest cycle to look for."),
        ("max_period", str, "DURATION", "The longest cycle to look for."),
        ("holidays", str, "COUNTRY", "Learn the effect of public holidays, such as US or DE-BY."),
    ),
    *_group(
        "Networks (each model has its own defaults)",
        ("layers", str, "WIDTHS", "The width of each hidden layer, such as 64,64."),
        ("steps", int, "N", "Training steps."),
        ("batch_size", int, "N", "Rows per step."),
        ("rate", float, "RATE", "The learning rate."),
        ("optimizer", str, "NAME", f"{_either(OPTIMIZERS)}."),
        (
            "start",
            str,
            "NAME",
            "First frequencies: grid or normal (sine-reg), peaks or random (perceptrons).",
        ),
        ("penalty", str, "NAME", f"The gradient solver's penalty: {_either(PENALTIES)}."),
        ("snake_a", float, "A", "The frequency of the Snake activation."),
        ("learn_a", bool, "", "Train Snake's frequency, or hold it."),
        ("lookback", int, "N", "Rows that a recurrent network reads before each prediction."),
    ),
)
LEVEL = _group(
    "Writing", ("level", list[float], "PERCENT", "A band's coverage. Repeatable. Default: 80 and 95.")
)
FORECAST = (
    *_group(
        "When",
        ("horizon", str, "STEPS|DURATION", "How far, such as 100 or 30d. Default: a quarter of the record."),
        ("from_", str, "TIME|now", "The first time. Default: after the last row."),
        ("until", str, "TIME", "The last time, inclusive."),
        ("step", str, "DURATION", "The spacing of rows. Default: the data's own."),
        ("at", str, "FILE", "Forecast exactly the times in this file."),
    ),
    *LEVEL,
    *_group("Writing", ("components", bool, "", "Add part_* columns that sum to the forecast.")),
)
EXTREMES = _group("Writing", ("extremes", bool, "", "List only the highs and lows, as in a tide table."))
BACKTEST = _group(
    "When",
    ("horizon", str, "STEPS|DURATION", "How far past each origin. Default: a quarter of the record."),
    ("origins", int, "N", f"How many times to refit and forecast. Default: {DEFAULT_ORIGINS}."),
)
ALERTS = _group(
    "Alerts",
    ("false_alarm", float, "P", f"The chance that a healthy run alarms. Default: {DEFAULT_FALSE_ALARM}."),
    ("from_", str, "TIME", "Check only the rows from this time on."),
    ("last", str, "DURATION", "Check only the newest rows, such as the last 1h of the file."),
)
WORKERS = _group(
    "Many series",
    ("jobs", int, "N", "Processes that share a batch; 0 for one per core. Default: 1."),
    ("scheduler", str, "ADDRESS", "Run a batch on this Dask scheduler."),
)
WRITING = _group(
    "Writing",
    ("output", str, "FILE", "Write the result here instead of stdout."),
    ("format", str, "NAME", f"{_either(FORMATS)}."),
    ("quiet", bool, "", "Keep only warnings and errors on stderr."),
)
PLOT = _group("Writing", ("plot", str, "FILE", "Draw the result as png, svg or pdf."))
SPECTRUM = _group("Writing", ("spectrum", str, "FILE", "Also write the spectrum."))
SAVE = _group("Writing", ("save", str, "FILE", "Save the model as JSON, for predict and check."))
