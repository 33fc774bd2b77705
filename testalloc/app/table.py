"""The table that a tab works on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testalloc.datasets import Panel, load_data


@dataclass(frozen=True, eq=False)
class Table:
    """Data that has been read, with what it would take to read it again.

    Args:
        arguments: Those of `load_data`. Each upload among them is a `Path`.
        panel: What they gave.
    """

    arguments: Mapping[str, Any]
    panel: Panel

    @classmethod
    def read(cls, arguments: Mapping[str, Any]) -> "Table":
        """Load it.

        Args:
            arguments: As for the class.
        """
        panel = load_data(**arguments)
        panel.provenance  # noqa: B018  (its slow parts are cached here, away from the page's thread)
        return cls(arguments, panel)

    @property
    def file(self) -> Path | None:
        """The upload; None for the synthetic sample."""
        return self.arguments.get("source")

    @property
    def has_populations(self) -> bool:
        """Whether every place's population is known."""
        return all(county.population for county in self.panel.counties)
