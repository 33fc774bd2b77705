"""`help()` is enough: every public name says what it is, and describes each of its arguments."""

import inspect
import re
from enum import Enum

import pytest

import testalloc as ta
from testalloc import datasets, reporting
from testalloc.gym import AllocationEnv

EXPORTS = {name: getattr(m, name) for m in (ta, datasets, reporting) for name in m.__all__}
EXPORTS["AllocationEnv"] = AllocationEnv
MAIN = """
    Simulation Sweep Scenario Results County World Shipping load_data load_results Agent NaiveAgent
    EpsilonGreedyAgent UCBAgent ForecastAgent check_agent TestKitEvaluator RandomTestKitEvaluator
    PandasTestKitEvaluator ResultConsumer PandasResultConsumer ScoringStrategy LinearScore
    recommend backtest run_bandit audit_escape audit_allocation plot_scores report_page
    AllocationEnv
""".split()  # noqa: SIM905


def undescribed(function, docstring):
    if not docstring:
        return ["no docstring"]
    sections = re.findall(r"^Args:\n((?: +.*\n?)+)", docstring, re.MULTILINE)
    headings = re.findall(r"^    ([\w, *]+):", "\n".join(sections), re.MULTILINE)
    described = {"self", *re.findall(r"\w+", " ".join(headings))}
    return [name for name in inspect.signature(function).parameters if name not in described]


def methods(kind):
    """Our public methods and properties of a class, with the docstrings of those they override."""
    for name, member in inspect.getmembers(kind):
        function = getattr(member, "fget", getattr(member, "func", member))
        is_ours = (getattr(function, "__module__", None) or "").startswith("testalloc")
        if is_ours and inspect.isroutine(function) and not name.startswith("_"):
            versions = [vars(base)[name] for base in kind.__mro__ if name in vars(base)]
            yield name, function, "\n\n".join(filter(None, map(inspect.getdoc, versions)))


def constructor(kind):
    """What takes a class's arguments, if it has any of its own."""
    written = inspect.isfunction(kind.__init__) and not issubclass(kind, Enum)
    return kind.__init__ if written else lambda: None


@pytest.mark.parametrize("name", EXPORTS)
def test_every_argument_is_described(name):
    export = EXPORTS[name]
    docstring = inspect.cleandoc(export.__doc__ or "")
    parts = [(name, export, docstring)]
    if inspect.isclass(export):
        parts = [(name, constructor(export), docstring), *methods(export)]
    missing = {part: names for part, *rest in parts if (names := undescribed(*rest))}
    assert not missing


def test_the_main_names_have_an_example():
    assert not [name for name in MAIN if ">>>" not in EXPORTS[name].__doc__]
