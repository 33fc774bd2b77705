"""What the user says about a table, where the table itself leaves room for doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from testalloc.base.errors import require, suggest
from testalloc.datasets.recognise.headers import COLUMN_ROLES, COUNT_ROLES, expected
from testalloc.tables.reader import Expected

Values: TypeAlias = Mapping[str, str | Sequence[str]]  # one value for each name, or several

EVERY = "*"  # in `where`, every value added up; in `columns`, a column for each place
KEEP, DROP = "keep", "drop"  # in `places`

_CHOICES = {
    "counts": ("daily", "cumulative"),
    "test_counts": ("daily", "cumulative"),
    "repeats": ("add", "last"),
}


@dataclass(frozen=True)
class Reading:
    """The arguments of `load_data` that say how to read a table.

    Args:
        columns, where, counts, test_counts, date_order, decimal, sheet, exclude, places, periods,
            repeats, encoding: As for `load_data`.
    """

    columns: Values = field(default_factory=dict)
    where: Values = field(default_factory=dict)
    counts: str | None = None
    test_counts: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    exclude: Values = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)
    periods: str | None = None
    repeats: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for role in self.columns:
            hint = suggest(role, COLUMN_ROLES)
            require(role in COLUMN_ROLES, f"There is no column role {role!r}. {hint}")
            several = len(self.named(role)) > 1
            require(role in COUNT_ROLES or not several, f"Name one column for {role}, not several.")
        for name, meaning in self.places.items():
            require(isinstance(meaning, str), f"Say once what the place {name!r} stands for.")
        for setting, (first, second) in _CHOICES.items():
            value = getattr(self, setting)
            require(
                value in (None, first, second),
                f"{setting} must be {first!r} or {second!r}, not {value!r}.",
            )

    def named(self, role: str) -> list[str]:
        """The headers that the user names for a role.

        Args:
            role: Such as "positives".
        """
        return [name for name in as_list(self.columns.get(role, ())) if name not in ("", EVERY)]

    @property
    def expected(self) -> Expected:
        """Names that mark the header row."""
        named = [name for role in self.columns for name in self.named(role)]
        return [*expected(*COLUMN_ROLES), *named, *self.where, *self.exclude]


def as_list(values: object) -> list[str]:
    """One value or several, as distinct pieces of text.

    Args:
        values: A value, or a list of them.
    """
    several = values if isinstance(values, list | tuple | set) else [values]
    return list(dict.fromkeys(str(value).strip() for value in several))
