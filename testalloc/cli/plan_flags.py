"""The flags that shape a plan, declared once for `recommend` and `backtest`."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from testalloc.base.errors import InputError
from testalloc.cli.values import toml_values, whole_number

Results = Annotated[
    str, Argument(help="Routine tests and positives by date and site; see --routine.")
]
Kits = Annotated[int, Option(metavar="N", parser=whole_number, help="Kits in the whole shipment.")]
Days = Annotated[int, Option(metavar="D", help="Days that a shipment is to last.")]


def _flag(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


def _settings(
    box_size: Annotated[int, _flag("B", "Kits in a box.")] = 1,
    minimum: Annotated[str | None, _flag("K|FILE", "The fewest kits for a site.")] = None,
    maximum: Annotated[str | None, _flag("K|FILE", "The most kits for a site.")] = None,
    capacity: Annotated[str | None, _flag("K|FILE", "The most kits a site can use a day.")] = None,
    population_share: Annotated[
        float | None, _flag("S", "The part of its usual share that a site is sure of: 0.25, or 0.")
    ] = None,
    share_cap: Annotated[
        str | None, _flag("C|none", "The most for a site, in usual shares: 5, or none.")
    ] = None,
    weights: Annotated[
        str | None, _flag("FILE", "A table of county,weight, or CDC's vulnerability file.")
    ] = None,
    stock: Annotated[
        str | None, _flag("FILE", "A table of county,stock, and perhaps on_the_road.")
    ] = None,
    on_the_road: Annotated[
        str | None, _flag("FILE", "A table of county,kits that have not arrived yet.")
    ] = None,
    pending: Annotated[
        str | None, _flag("FILE", "A table of county,kits that await results.")
    ] = None,
    previous: Annotated[
        str | None, _flag("FILE", "The plan before; kits stay put within the noise.")
    ] = None,
    sensitivity: Annotated[float, _flag("SE", "The share of the infected whom a kit finds.")] = 1.0,
    specificity: Annotated[float, _flag("SP", "The share of others whom a kit clears.")] = 1.0,
    routine: Annotated[
        str | None, _flag("FILE", "Routine results; RESULTS is then the log of your own kits.")
    ] = None,
    site: Annotated[
        list[str] | None, _flag("NAME", "A new site, in no table yet. Repeatable.")
    ] = None,
    agent: Annotated[str, _flag("NAME", "Any agent, or module:Class.")] = "forecast",
    set_: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="An agent's parameter: surveillance=0.2."),
    ] = None,
) -> dict[str, Any]:
    """The flags as `recommend` and `backtest` take them."""
    from testalloc.model.shipping import Shipping
    from testalloc.scenario.catalog import AGENTS

    rails = {"population_share": population_share, "share_cap": _multiple(share_cap)}
    return {
        "shipping": Shipping(box_size, **rails),  # type: ignore[arg-type]
        "minimum": _kits_or_file(minimum),
        "maximum": _kits_or_file(maximum),
        "capacity": _kits_or_file(capacity),
        "weights": weights,
        "stock": stock,
        "on_the_road": on_the_road,
        "pending": pending,
        "previous": previous,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "routine": routine,
        "sites": site or (),
        "agent": AGENTS.build(agent, toml_values(set_)),
    }


def makes_plans(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the plan's flags in place of its `settings` parameter.

    Args:
        command: Receives them as `settings`, a dict of arguments for `recommend` or `backtest`.
    """
    flags = inspect.signature(_settings).parameters

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        settings = _settings(**{name: arguments.pop(name) for name in flags})
        command(**arguments, settings=settings)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
    parameters = [*own, *(flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags.values())]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return with_flags


def _kits_or_file(text: str | None) -> float | str | None:
    """
    >>> _kits_or_file("1,200"), _kits_or_file("2.5"), _kits_or_file("limits.csv")
    (1200, 2.5, 'limits.csv')
    """
    for parse in (whole_number, float):
        with suppress(ValueError):
            return None if text is None else parse(text)
    return text


def _multiple(text: str | None) -> float | None:
    try:
        return None if text is None else math.inf if text.lower() == "none" else float(text)
    except ValueError:
        raise InputError(f"--share-cap takes a number from 1 up, or none; not {text!r}.") from None
