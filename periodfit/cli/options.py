"""Turn declared options into a command's flags."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from periodfit.core.errors import UsageError
from periodfit.core.network_options import NetworkOptions
from periodfit.core.options import Option, declared, flag, option
from periodfit.forecast.registry import DEFAULT_MODEL, MODELS

Data = Annotated[str, typer.Argument(metavar="DATA", help="A table of times and values, or - for stdin.")]
SavedModel = Annotated[str, typer.Argument(metavar="MODEL", help="A file written by fit --save.")]
MOST_USED = (
    "horizon",
    "until",
    "cycles",
    "output",
    "plot",
    "save",
    "time",
    "value",
    "id",
    "holidays",
    "regressor",
    "total",
    "quiet",
)


@dataclass(frozen=True)
class OneModel:
    PANEL = "Model"

    model: str = option("NAME", "The model.", DEFAULT_MODEL, choices=MODELS)


@dataclass(frozen=True)
class SpectralModel:
    PANEL = NetworkOptions.PANEL

    model: str = option("NAME", "Only this model has a spectrum, by either --solver.", DEFAULT_MODEL)


@dataclass(frozen=True)
class ManyModels:
    PANEL = "Model"

    model: tuple[str, ...] = option("NAME", "A model to score.", (), unset=DEFAULT_MODEL, choices=MODELS)


class Keywords(dict[str, Any]):
    """The options that the user set, as the API's keywords. `declared` has all that the command takes."""

    def __init__(self, declared: Mapping[str, Option], values: Mapping[str, Any]) -> None:
        self.declared = declared
        for keyword, value in values.items():
            if value is not None:
                parse = declared[keyword].parse
                self[keyword] = parse(value) if parse else value


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_type_names(super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_type_names(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated option, where the parser would silently keep the last."""
        *_, met = self.make_parser(ctx).parse_args(list(args))
        for parameter, times in Counter(met).items():
            if times > 1 and not parameter.multiple:
                spellings = "/".join([*parameter.opts, *parameter.secondary_opts])
                raise UsageError(f"{spellings} is given {times} times: give it once")
        return super().parse_args(ctx, args)


def takes(*groups: type, hidden: Collection[str] = ()) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Show Typer the groups' options in place of the command's last parameter, which receives `Keywords`."""
    options = declared(*groups)

    def extend(command: Callable[..., int]) -> Callable[..., int]:
        *arguments, _ = signature(command).parameters.values()
        ordered = sorted(options.values(), key=_place_in_help)
        parameters = [*arguments, *(_parameter(option, option.keyword in hidden) for option in ordered)]

        @wraps(command)
        def called(**values: Any) -> int:
            return command(*[values.pop(argument.name) for argument in arguments], Keywords(options, values))

        vars(called)["__signature__"] = signature(command).replace(parameters=parameters)
        called.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return called

    return extend


def _without_type_names(parameters: list[Any]) -> list[Any]:
    """Typer's help would show <str> beside an argument and <bool> beside a switch."""
    for parameter in parameters:
        if isinstance(parameter, TyperArgument) or parameter.is_flag:
            vars(parameter)["display_type_rich"] = lambda ctx: None
    return parameters


def _place_in_help(option: Option) -> tuple[int, bool]:
    rank = MOST_USED.index(option.keyword) if option.keyword in MOST_USED else len(MOST_USED)
    return rank, option.panel == NetworkOptions.PANEL


def _parameter(option: Option, hidden: bool) -> Parameter:
    """Every default is None, which leaves the choice to the declaration."""
    kind: Any = option.accepts if option.accepts in (bool, int, float) and not option.parse else str
    details = typer.Option(
        *(option.flags or [flag(option.keyword)]),
        metavar=option.metavar or None,
        help=option.help() + (" Repeatable." if option.repeats else ""),
        rich_help_panel="Most used" if option.keyword in MOST_USED else option.panel,
        hidden=hidden,
        show_default=False,
    )
    annotation = Annotated[(list[kind] if option.repeats else kind) | None, details]  # type: ignore[valid-type]
    return Parameter(option.keyword, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
