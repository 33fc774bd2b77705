"""Writing a plan or a backtest to files, without replacing any that is not ours."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from testalloc.base.csv_files import basis_column, write_csv
from testalloc.base.errors import require
from testalloc.base.files import is_ours, protect_files, replacing_files, user_path
from testalloc.base.folders import replacing_outputs
from testalloc.planning.backtesting import Backtest
from testalloc.planning.pages import BRIEF_MARK, backtest_page, plan_brief
from testalloc.planning.plan import DECIMALS, Plan
from testalloc.planning.workbook import MARK, plan_workbook

BACKTEST_FILES = ("backtest.csv", "plans.csv", "forecast.csv", "backtest.html")

_CSV_MARK = "county,kits,rate,rate_low,rate_high"
_FIGURE_MARK = "testalloc"  # `raster.MAKER`, whose import would load matplotlib for a workbook
_OTHER_KINDS = (".xls", ".ods", ".parquet", ".json", ".html", ".htm", ".png", ".svg", ".pdf")


def plan_files(
    out: str | Path | None, figure: str | Path | None, *inputs: object
) -> dict[str, Path]:
    """The files that `save_plan` would write, by kind; or an error if one may not be replaced.

    Args:
        out, figure: As for `save_plan`.
        inputs: The files that the plan is made from.
    """
    files = {}
    if out:
        out = user_path(out)
        require(
            out.suffix.lower() not in _OTHER_KINDS,
            f"A plan is CSV or a workbook, so name it {out.stem}.csv or {out.stem}.xlsx.",
        )
        files["workbook" if out.suffix.lower() == ".xlsx" else "table"] = out
        if out.is_file() or not out.exists():  # nothing goes beside /dev/stdout
            files["brief"] = out.with_suffix(".html")
            # Nobody asked for this picture, so one of the user's by that name is simply left.
            if "table" in files and is_ours(out.with_suffix(".png"), _FIGURE_MARK):
                files["figure"] = out.with_suffix(".png")
    if figure:
        files["figure"] = user_path(figure)
    require(len(set(files.values())) == len(files), "The plan and its figure have the same name.")
    protect_files(_marks(files), *inputs)
    return files


def save_plan(
    plan: Plan, out: str | Path | None, figure: str | Path | None = None
) -> tuple[Path, ...]:
    """Write a plan with its brief beside it, and return the paths. All are written, or none.

    Args:
        plan: The plan.
        out: An .xlsx file for a workbook, or any other for CSV. The brief has the same name with
            .html, and a CSV also gets a chart with .png.
        figure: Draw the chart here instead: PNG, SVG or PDF.
    """
    files = plan_files(out, figure)
    with replacing_files(_marks(files)) as scratch:
        for kind, path in files.items():
            _WRITERS[kind](plan, scratch[path])
    return tuple(files.values())


def save_backtest(past: Backtest, folder: str | Path) -> None:
    """Write backtest.csv, plans.csv, forecast.csv and backtest.html, as one set.

    Args:
        past: The backtest.
        folder: Where they go. Other files there are left alone.
    """
    basis = basis_column(past.caption)
    tables = {
        "backtest.csv": past.summary,
        "plans.csv": past.plans.assign(date=past.plans["date"].dt.date),
        "forecast.csv": pd.DataFrame([past.forecast]),
    }
    with replacing_outputs(folder, BACKTEST_FILES) as scratch:
        for name, table in tables.items():
            write_csv(table.round(DECIMALS).assign(**basis), scratch / name)
        (scratch / "backtest.html").write_text(backtest_page(past), encoding="utf-8")


def _marks(files: dict[str, Path]) -> dict[Path, str]:
    marks = {"table": _CSV_MARK, "workbook": MARK, "brief": BRIEF_MARK, "figure": _FIGURE_MARK}
    return {path: marks[kind] for kind, path in files.items()}


def _draw(plan: Plan, path: Path) -> None:
    from testalloc.reporting.figures.plan import plot_plan
    from testalloc.reporting.style import save_figure

    save_figure(plot_plan(plan.table, f"Intervals are 90%. {plan.caption}"), path)


_WRITERS: dict[str, Callable[[Plan, Path], object]] = {
    "table": lambda plan, path: write_csv(plan.to_frame(), path),
    "workbook": lambda plan, path: path.write_bytes(plan_workbook(plan)),
    "brief": lambda plan, path: path.write_text(plan_brief(plan), encoding="utf-8"),
    "figure": _draw,
}
