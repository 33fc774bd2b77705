"""What the user says about a table, where the table itself leaves room for doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from testalloc.base.errors import require, suggest
from testalloc.datasets.recognise.headers import ROLES, expected
from testalloc.tables.reader import Expected


@dataclass(frozen=True)
class Reading:
    columns: Mapping[str, str] = field(default_factory=dict)  # role → header
    where: Mapping[str, str] = field(default_factory=dict)  # header → the value to keep
    counts: str | None = None
    test_counts: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for role in self.columns:
            require(role in ROLES, f"There is no column role {role!r}. {suggest(role, ROLES)}")
        for setting, kind in (("counts", self.counts), ("test_counts", self.test_counts)):
            require(
                kind in (None, "daily", "cumulative"),
                f"{setting} must be 'daily' or 'cumulative', not {kind!r}.",
            )

    @property
    def expected(self) -> Expected:
        """Names that mark the header row."""
        return expected(*ROLES, *self.columns.values(), *self.where)
