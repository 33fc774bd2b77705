"""The one error that users are meant to see, and helpers for wording it."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message names the cause; the command line prints it and exits 2."""


class NoRows(InputError):
    """A table has its header and nothing else."""


def require(condition: object, message: str) -> None:
    """Raise `InputError` unless the condition holds."""
    if not condition:
        raise InputError(message)


def suggest(name: str, options: Iterable[str]) -> str:
    """A sentence naming the options nearest to a name that was not found.

    >>> suggest("Browerd", ["Broward", "Collier"])
    "Did you mean 'Broward'?"
    """
    spelled = {option.casefold(): option for option in options}
    close = get_close_matches(name.casefold(), spelled, n=3)
    if close:
        return f"Did you mean {' or '.join(repr(spelled[key]) for key in close)}?"
    return f"Choose from {listing(spelled.values(), most=25)}."


def listing(names: Iterable[str], most: int = 5) -> str:
    """Names joined for a message, cut short when there are many.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def require_between(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting that is not a finite number from `low` to `high`."""
    span = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
    inside = isinstance(value, Real) and low <= value <= high and abs(value) != math.inf
    require(inside, f"{name} must be {span}, not {value}.")


def require_whole(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting that is not a whole number from `low` to `high`."""
    require(isinstance(value, Integral), f"{name} must be a whole number, not {value!r}.")
    require_between(name, value, low, high)


def require_instance(name: str, value: object, kind: type) -> None:
    """Refuse a setting that is not an object of this class."""
    if not isinstance(value, kind):
        raise InputError(f"{name}: {value!r:.60} is not an object of class {kind.__name__}.")


def require_choice(name: str, value: object, options: Collection[str]) -> None:
    """Refuse a value that is not among the options, and suggest the nearest."""
    if value not in options:
        raise InputError(f"Unknown {name} {value!r}. {suggest(str(value), options)}")


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Say which file or setting an error is about."""
    try:
        yield
    except InputError as error:
        if subject not in str(error):
            error.args = (f"{subject}: {error}",)
        raise
