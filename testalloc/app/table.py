"""The table that a tab works on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testalloc.datasets import Panel


@dataclass(frozen=True, eq=False)
class Table:
    """Data that has been read, with what it would take to read it again.

    Args:
        arguments: Those of `load_data`. Each upload among them is a `Path`.
        panel: What they gave.
    """

    arguments: Mapping[str, Any]
    panel: Panel

    @property
    def file(self) -> Path | None:
        """The upload; None for the synthetic sample."""
        return self.arguments.get("source")
