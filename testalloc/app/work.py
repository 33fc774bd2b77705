"""The long jobs, each of which runs in a process of its own and returns a page."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testalloc.engine.runner import Progress

SCENARIO_FILE = "scenario.toml"


@dataclass(frozen=True)
class Comparison:
    """Runs the very file that the user can download, so that file cannot fail to repeat the run.

    Args:
        scenario: Its text.
        files: Those that it names.
    """

    scenario: str
    files: Sequence[Path]

    def __call__(self, progress: Progress) -> str:
        from testalloc import Scenario, report_page

        with tempfile.TemporaryDirectory(prefix="testalloc-") as folder:
            for file in self.files:
                shutil.copy(file, folder)
            Path(folder, SCENARIO_FILE).write_text(self.scenario, encoding="utf-8")
            results = Scenario(Path(folder, SCENARIO_FILE)).run(progress=progress)
        results.command = f"testalloc run {SCENARIO_FILE}"
        return report_page(results)


@dataclass(frozen=True)
class Backtesting:
    """Makes the plans of the past, and scores them.

    Args:
        settings: The arguments of `testalloc.backtest`.
    """

    settings: Mapping[str, Any]

    def __call__(self, progress: Progress) -> str:
        from testalloc import backtest, backtest_page

        return backtest_page(backtest(**self.settings, progress=progress))
