"""`testalloc agents` and `testalloc scores`."""

import inspect
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from testalloc.cli.console import say

if TYPE_CHECKING:
    from testalloc.scenario.catalog import Catalog

Name = Annotated[str | None, Argument(help="Describe only this one, in full.")]


def agents(name: Name = None) -> None:
    """List the agents, with their rules and parameters."""
    from testalloc.scenario.catalog import AGENTS

    _list(AGENTS, name)


def scores(name: Name = None) -> None:
    """List the scores, with their meanings and parameters."""
    from testalloc.scenario.catalog import SCORES

    _list(SCORES, name)


def _list(catalog: "Catalog", only: str | None) -> None:
    for name in [only] if only else catalog.classes:
        kind = catalog.find(name)
        text = inspect.getdoc(kind) or ""
        say(name + _remark(kind), "bold")
        for line in (text if only else text.partition("\n\n")[0]).splitlines():
            say(f"    {line}")
        say(f"    Parameters: {_defaults(kind) or 'none'}\n", "dim")


def _remark(kind: type) -> str:
    if hasattr(kind, "higher_is_better"):
        return f" ({'higher' if kind.higher_is_better else 'lower'} is better)"
    sees = getattr(kind, "sees", "own results")
    return f" (sees {sees})" if isinstance(sees, str) and sees != "own results" else ""


def _defaults(kind: type) -> str:
    from testalloc.scenario.catalog import parameters

    shown = []
    for name, parameter in parameters(kind).items():
        default = getattr(kind, f"usual_{name}", parameter.default)
        shown.append(name if default in (None, parameter.empty) else f"{name} = {default!r}")
    return ", ".join(shown)
