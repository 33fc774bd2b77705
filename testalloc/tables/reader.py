"""Any file as a table: its header found, and its rows numbered as the file numbers them."""

import json
import re
from collections.abc import Collection, Sequence
from io import BytesIO
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from pydantic_core import from_json

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, NoRows, listing, require, suggest
from testalloc.base.questions import Question, as_choices, asking
from testalloc.base.spelling import header_key
from testalloc.tables import limits
from testalloc.tables.documents import Document, open_documents, reading, source_name
from testalloc.tables.numbers import parse_numbers

Source: TypeAlias = str | Path | pd.DataFrame
# For each column, its header or the patterns that its header's key may fit.
Expected: TypeAlias = Collection[str | Sequence[re.Pattern[str]]]

_SEPARATORS = "\t;,|"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # in order of preference
_OTHER_ENCODINGS = [
    *("cp1250", "cp1252", "iso8859-2", "cp1251", "cp1253", "cp1254", "cp1257", "mac_roman"),
    *("cp932", "gbk", "cp949"),
]
# No Western word has a symbol among its letters, four accented letters in a row, ì before
# another accented letter, or ñ before no vowel.
_NOT_WESTERN = re.compile(
    "[£¥³¹¼¾¿][A-Za-zÀ-ÿ]|[A-Za-zÀ-ÿ][£¥¹¼¾¿ƒŸ]|[À-ÿ]{4}|ì[À-ÿ]|[a-z]ñ[^aeiouà-ü]"
)
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEADER_WITHIN = 50  # rows


def read_table(
    source: Source, expect: Expected = (), sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read CSV, a workbook, Parquet or JSON, packed or not.

    The index is the line number. Cells are stripped text, or numbers where the format stores
    numbers; blank cells are NaN.

    Args:
        source: A path, URL or DataFrame.
        expect: Headers that tell the header row from titles above it.
        sheet: The sheet of a workbook.
        encoding: Of a text file that is neither Unicode nor Windows-1252.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, "The DataFrame")
    return parse_table(only_document(open_documents(source), source), expect, sheet, encoding)


def read_numbers(source: str | Path, decimal: str | None = None) -> Floats:
    """A file of one number a line. Blank lines and comments after # are skipped.

    Args:
        source: A path or URL.
        decimal: "." or ","; needed only if no line settles it.
    """
    lines = _decode(only_document(open_documents(source), source)).splitlines()
    cells = pd.Series(lines, range(1, len(lines) + 1), dtype="str", name=source_name(source))
    cells = cells.str.replace("#.*", "", regex=True).str.strip(' "' + _SEPARATORS)
    require((cells != "").any(), f"{cells.name} holds no numbers.")
    return parse_numbers(cells[cells != ""], decimal).to_numpy()


def only_document(documents: Sequence[Document], source: object) -> Document:
    """The one file of a source, or an error that lists them.

    Args:
        documents: The files.
        source: Where they came from.
    """
    names = listing(document.name for document in documents)
    require(len(documents) == 1, f"{source_name(source)} holds several files ({names}); name one.")
    return documents[0]


def parse_table(
    document: Document, expect: Expected = (), sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """`read_table`, for bytes that are at hand.

    Args:
        document: The file.
        expect, sheet, encoding: As for `read_table`.
    """
    with reading(document.name):
        if document.content.startswith(b"PAR1"):
            return _from_frame(_read_parquet(document), document.name)
        if document.content.startswith(_WORKBOOK):
            return _tidy(_read_workbook(document, expect, sheet), document.name)
        if re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', document.content):
            return _from_frame(pd.DataFrame(json_records(document)), document.name)
        return _tidy(_read_text(document, expect, encoding), document.name)


def json_records(document: Document) -> list[dict[str, object]]:
    """The rows of a JSON list, or of a reply from an ArcGIS service.

    Args:
        document: The file.
    """
    values = document.content.count(b",")
    limits.check_count(values, limits.MAX_JSON_VALUES, "values in JSON", document.name)
    # This parser takes 0.6 of the standard library's time, and FDOH's replies are 55 MB.
    reply = from_json(document.content.decode(json.detect_encoding(document.content)))
    if isinstance(reply, list):
        return reply
    if error := reply.get("error"):
        said = error.get("message", error) if isinstance(error, dict) else error
        raise InputError(f"{document.name} holds an error from the server ({said}), not data.")
    require("features" in reply, f"{document.name} is neither a list of rows nor an ArcGIS reply.")
    return [feature["attributes"] for feature in reply["features"]]


def _decode(document: Document, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    if encoding:
        with reading(f"{document.name} as {encoding}"):
            text = document.content.decode(encoding).removeprefix("\ufeff")
    else:
        readings = from_bytes(document.content, cp_isolation=_ENCODINGS, threshold=1)
        best = min(readings, key=lambda found: _ENCODINGS.index(found.encoding), default=None)
        if best is None or (best.encoding == "cp1252" and _NOT_WESTERN.search(str(best))):
            raise asking(_which_encoding(document))
        text = str(best)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def _which_encoding(document: Document) -> Question:
    """Each choice shows how it would spell the same words."""
    require(b"\0" not in document.content, f"{document.name} is not text; save it as UTF-8.")
    found = re.findall(rb"[\w ]{0,12}[\x80-\xff][\w\x80-\xff ]{0,20}", document.content[:100_000])
    sample = b", ".join(list(dict.fromkeys(found))[:2])
    spelled = {name: sample.decode(name, "replace") for name in _OTHER_ENCODINGS}
    choices = {
        name: text
        for name, text in spelled.items()
        if text.isprintable() and "\ufffd" not in text[:-1]
    } or spelled
    return Question(
        f"{document.name} is not Unicode. Which spelling is right?", "encoding", choices
    )


def _read_text(document: Document, expect: Expected, encoding: str | None) -> pd.DataFrame:
    lines = _decode(document, encoding).split("\n", _HEADER_WITHIN)
    require(
        not re.match(r"(?i)\s*<(!doctype|html)", lines[0]),
        f"{document.name} is a web page, not a table.",
    )
    top = _header_row(
        [re.split(f"[{_SEPARATORS}]", line, maxsplit=200) for line in lines[:_HEADER_WITHIN]],
        expect,
    )
    require(lines[top].strip(), f"{document.name} is empty.")
    separator = max(_SEPARATORS, key=lines[top].count)
    width = lines[top].count(separator) + 2  # one spare, for a separator that ends each row
    limits.check_shape(lines[-1].count("\n"), width, document.name)
    cells = pd.read_csv(
        BytesIO("\n".join(lines[top:]).encode()),
        sep=separator,
        names=range(width),
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    cells.index += top + 1
    table = _under_header(cells)
    # An unquoted 1,234 would otherwise be read as 1, and shift the cells after it.
    overfull = cells.iloc[:, table.shape[1] :].ne("").any(axis=1)
    require(
        not overfull.any(),
        f"Line {overfull.idxmax()} of {document.name} has more cells than the header.",
    )
    return table


def _read_workbook(document: Document, expect: Expected, sheet: str | None) -> pd.DataFrame:
    with pd.ExcelFile(BytesIO(document.content), engine="calamine") as book:
        names = [str(name) for name in book.sheet_names]
        require(
            sheet is None or sheet in names,
            f"There is no sheet {sheet!r}. {suggest(sheet or '', names)}",
        )
        sheets = pd.read_excel(
            book, [sheet] if sheet else names, header=None, dtype=object, na_filter=False
        )
    tops = {name: cells.head(_HEADER_WITHIN).to_numpy().tolist() for name, cells in sheets.items()}
    fits = {name: max(_fit(row, expect) for row in rows) for name, rows in tops.items() if rows}
    best = [name for name in fits if fits[name] == max(fits.values())]
    require(best, f"{document.name} is empty.")
    if best[1:]:
        wording = f"Which sheet of {document.name} holds the table?"
        raise asking(Question(wording, "sheet", as_choices(best)))
    cells = sheets[best[0]]
    return _under_header(cells.set_axis(cells.index + 1).iloc[_header_row(tops[best[0]], expect) :])


def _read_parquet(document: Document) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(BytesIO(document.content))
    facts = file.metadata
    limits.check_shape(facts.num_rows, facts.num_columns, document.name)
    sizes = (facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
    limits.check_bytes(sum(sizes), document.name)
    return file.read().to_pandas()


def _header_row(rows: Sequence[Sequence[object]], expect: Expected) -> int:
    """The row with most expected names or, with none, the first that is wide enough."""
    fits = [_fit(row, expect) for row in rows]
    widths = [sum(bool(str(cell).strip()) for cell in row) for row in rows]
    best = [index for index, fit in enumerate(fits) if fit == max(fits)]
    widest = max(widths[index] for index in best)
    return next(index for index in best if widths[index] > widest / 2 or not widest)


def _fit(row: Sequence[object], expect: Expected) -> int:
    """How many of the expected headers a row has."""
    texts = (cell for cell in row[:200] if isinstance(cell, str) and len(cell) < 80)
    keys = [header_key(text) for text in texts if not re.search(r"\d[-/.]\d", text)]
    return sum(
        header_key(name) in keys
        if isinstance(name, str)
        else any(any(map(spelling.fullmatch, keys)) for spelling in name)
        for name in expect
    )


def _under_header(cells: pd.DataFrame) -> pd.DataFrame:
    """Name the columns after the first row, as far as it goes."""
    headers = [str(header).strip() for header in cells.iloc[0]]
    width = max((place + 1 for place, header in enumerate(headers) if header), default=0)
    return cells.iloc[1:, :width].set_axis(headers[:width], axis=1)


def _from_frame(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.rename_axis(frame.index.name or "date")
    indexed = any(level and level not in frame for level in frame.index.names)
    frame = frame.reset_index(drop=not indexed)
    return _tidy(frame.set_axis(frame.index + 2), name)  # as if saved under a header


def _tidy(table: pd.DataFrame, name: str) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for place, (label, column) in enumerate(table.items(), 1):
        header = " ".join(str(label).split()) or f"column {place}"
        while header in columns:
            header += "*"
        columns[header] = _stripped(column)
    table = pd.DataFrame(columns).dropna(how="all")
    if table.empty:
        raise NoRows(f"{name} has no rows of data.")
    return table


def _stripped(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        column = column.mask(column.isin([""])).infer_objects()
    if column.dtype.kind in "iuf":
        return column
    text = column.astype("str").str.strip()
    return text.mask(text == "")
