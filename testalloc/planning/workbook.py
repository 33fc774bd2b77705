"""A plan as a workbook: its table on one sheet, and what it means on another."""

import io
from typing import Any

import pandas as pd
import xlsxwriter

from testalloc.planning import findings
from testalloc.planning.plan import Plan

MARK = "testalloc plan"  # in the workbook's properties, so that we know one of ours

_WHOLE, _RATE, _DECIMAL, _TEXT = "#,##0", "0.0%", "#,##0.0", "@"
_COLUMNS = {  # the format of each, and what it means
    "county": (_TEXT, "The place."),
    "kits": (_WHOLE, "The kits to send."),
    "rate": (_RATE, "The forecast of routine positivity in the week after the last result."),
    "rate_low": (_RATE, "The lower end of a 90% interval for what the place will measure."),
    "rate_high": (_RATE, "Its upper end."),
    "boxes": (_WHOLE, "The kits to send, in boxes."),
    "code": (_TEXT, "The FIPS code, for a US county or state."),
    "population": (_WHOLE, "The people who live there."),
    "kits_per_100k": (_DECIMAL, "Kits per 100,000 people."),
    "usual_kits": (_WHOLE, "What the place would get under the usual shares."),
    "recent_tests": (_WHOLE, "Routine tests in the last 7 days of results."),
    "recent_positivity": (_RATE, "The share of those that were positive."),
    "last_result": ("yyyy-mm-dd", "The date of the place's last result."),
    "previous": (_WHOLE, "Its kits in the previous plan."),
    "change": ("+#,##0;-#,##0;0", "Kits less previous."),
    "weight": ("0.00", "Its priority, against a mean of 1."),
    "stock": (_WHOLE, "Unused kits that it holds."),
    "on_the_road": (_WHOLE, "Kits that were shipped to it and have not arrived."),
    "expected_positives": (_DECIMAL, "The true positives that its kits should find (modelled)."),
    "reason": (_TEXT, "Why it gets these kits."),
    "data": (_TEXT, "Marks a plan made from synthetic data or modelled rates."),
}
_REASON_WIDTH, _ABOUT_WIDTH, _LONGEST_NAME = 80, 125, 40  # letters
_LINE_POINTS = 15
_RULED = {
    "bottom": 1,
    "bottom_color": "#d9d9d9",
}  # leads the eye from a name to its reason on paper


def plan_workbook(plan: Plan) -> bytes:
    """A plan as the content of an .xlsx file. No name in it is read as a formula, link or number.

    Args:
        plan: The plan.
    """
    file = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, options) as book:
        book.set_properties({"title": findings.title(plan), "comments": MARK})
        table = plan.to_frame()
        _write_table(book, table, findings.title(plan))
        _write_about(book, plan, list(table))
    return file.getvalue()


def _write_table(book: xlsxwriter.Workbook, table: pd.DataFrame, title: str) -> None:
    sheet = book.add_worksheet("Plan")
    for position, (name, column) in enumerate(table.items()):
        number_format = _COLUMNS[str(name)][0]
        align: dict[str, Any] = {"align": "right", "valign": "vcenter"}
        if number_format == _TEXT:
            align |= {"align": "left", "indent": int(position > 0)}
        heading = {"bold": True, "bottom": 1, "bg_color": "#eef5fa", **align}
        look = {"num_format": number_format, "text_wrap": name == "reason", "bold": name == "kits"}
        sheet.write_string(0, position, name, book.add_format(heading))
        cells = column.astype(object).where(column.notna(), None)
        sheet.write_column(1, position, cells, book.add_format(look | align | _RULED))
        # A column with nothing in it stays, so that every plan has the same ones, but is hidden.
        sheet.set_column(position, position, _width(column), None, {"hidden": column.isna().all()})
    for row, reason in enumerate(table["reason"], 1):
        sheet.set_row(row, _height(reason, _REASON_WIDTH))
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A:XFD"})  # codes, and names such as 60601
    sheet.repeat_rows(0)
    sheet.set_header(f"&LTest kit plan: {title}&RPage &P of &N")
    _fit_to_page(sheet)


def _width(column: pd.Series) -> float:
    if column.name == "reason":
        return _REASON_WIDTH
    longest = min(column.str.len().max(), _LONGEST_NAME) if column.name == "county" else 0
    return max(len(str(column.name)), longest, 8) + 3  # with room for the filter's button


def _height(text: str, width: int) -> int:
    """In points. Not every spreadsheet program fits a row to its wrapped text by itself."""
    return _LINE_POINTS * (len(text) // width + 1)


def _write_about(book: xlsxwriter.Workbook, plan: Plan, columns: list[str]) -> None:
    sheet = book.add_worksheet("About")
    sections = {
        "Plan": [findings.title(plan), *findings.of_plan(plan)],
        "Source": [plan.caption],
        "Doubts about the data": plan.doubts,
        "Assumptions": plan.assumptions,
        "How the table was read": plan.notes,
        **{name: [_COLUMNS[name][1]] for name in columns},
    }
    sheet.set_column(0, 0, 25, book.add_format({"bold": True, "valign": "top"}))
    sheet.set_column(1, 1, _ABOUT_WIDTH, book.add_format({"text_wrap": True, "valign": "top"}))
    row = 0
    for heading, sentences in sections.items():
        if sentences:
            sheet.write_string(row, 0, heading)
            sheet.write_column(row, 1, sentences)
            for line, sentence in enumerate(sentences, row):
                sheet.set_row(line, _height(sentence, _ABOUT_WIDTH))
            row += len(sentences) + (heading not in columns)
    _fit_to_page(sheet)


def _fit_to_page(sheet: Any) -> None:
    sheet.set_landscape()
    sheet.set_margins(0.3, 0.3, 0.6, 0.4)
    sheet.fit_to_pages(1, 0)
