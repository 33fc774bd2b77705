import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from testalloc import InputError
from testalloc.datasets import load_data
from testalloc.datasets.recognise.headers import expected, require_column
from testalloc.tables import limits
from testalloc.tables.reader import read_numbers, read_table

CLEAN = "date,site,positives,tests\n2021-01-13,Doña,30,1200\n2021-01-14,Doña,20,900\n"
FRAME = pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"])


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for stem, content in files.items():
            archive.writestr(f"{stem}.csv", content)
    return packed.getvalue()


def workbook(**sheets):
    packed = io.BytesIO()
    with pd.ExcelWriter(packed, engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return packed.getvalue()


SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace("1200", "1 200,0"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "titles and notes": f"Tests, all\nDate,2021-02-01\n\n{CLEAN}\nTotal,,50,2100\nProvisional\n",
    "trailing separators": CLEAN.replace("0\n", "0,\n"),
    "two files joined": CLEAN.replace("1200\n", "1200\ndate,site,positives,tests\n"),
    "capitals": CLEAN.replace("date,site,positives,tests", "DATE , SITE,POSITIVES,TESTS"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 5),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(data=CLEAN),
    "workbook": workbook(About=pd.DataFrame({"Note": ["Made up"]}), Data=FRAME),
    "Parquet": FRAME.to_parquet(),
    "JSON": FRAME.to_json(orient="records", date_format="iso"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_panel(save, form):
    panel = load_data(save(SAVED[form]))
    assert (panel.counties[0].name, panel.tests.ravel().tolist()) == ("Doña", [1200, 900])
    assert panel.digest == load_data(FRAME).digest


def test_a_frame_may_be_indexed_and_is_left_as_it_was():
    indexed = FRAME.set_index(["date", "site"])
    assert load_data(indexed).digest == load_data(FRAME).digest
    assert indexed.equals(FRAME.set_index(["date", "site"]))


def test_rows_are_numbered_by_line(save):
    table = read_table(
        save("Pending\n\nCounty Name;KITS\nLee;4\n\nBay;\n"), expected("county", "kits")
    )
    assert table[require_column(table, "county")].to_dict() == {4: "Lee", 6: "Bay"}
    assert table[require_column(table, "kits")].isna().tolist() == [False, True]


def test_two_likely_sheets_need_a_choice(save):
    path = save(workbook(Old=FRAME, New=FRAME.assign(positives=1)))
    with pytest.raises(InputError, match=r"--sheet Old, or else New"):
        load_data(path)
    assert load_data(path, sheet="New").positives.sum() == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("date,site,positives\n", "no rows"),
        (CLEAN.replace("1200", "1,200"), "Line 2 .* more cells than the header"),
        (CLEAN.replace("30,1200", "1,030,1,200"), "[Ll]ine 2"),
        (CLEAN.replace("20,900", "1,020,1,900"), "[Ll]ine 3"),
        ("<!DOCTYPE html><html></html>", "web page"),
        ('{"error": {"code": 499, "message": "Token Required"}}', r"server \(Token Required\)"),
        (gzip.compress(CLEAN.encode())[:-12], "Could not read"),
        (b"PK\x03\x04 broken", "Could not read"),
        (zipped(a=CLEAN, b=CLEAN), "several files"),
    ],
    ids=range(10),
)
def test_bad_files_are_named(save, content, message):
    with pytest.raises(InputError, match=message):
        load_data(save(content))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda text: zipped(data=text)])
def test_the_size_limit_applies_after_unpacking(save, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="too large"):
        load_data(save(pack(CLEAN.encode() * 1000)))


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_ROWS", gzip.compress(CLEAN.encode() * 30)),
        ("MAX_ROWS", FRAME.to_parquet()),
        ("MAX_ROWS", "site,2021-01-01,2021-01-02\nElm,1,2\n"),
        ("MAX_JSON_VALUES", gzip.compress(SAVED["JSON"].encode())),
        ("MAX_FILES", zipped(a=CLEAN, b=CLEAN)),
    ],
    ids=["text", "Parquet", "wide", "JSON", "files"],
)
def test_the_other_limits(save, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="too large"):
        load_data(save(content))


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = "date", "stray"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="100,000 rows of 702 columns"):
        load_data(tmp_path / "book.xlsx")


def test_a_vast_panel_is_refused_before_it_is_made():
    dates = pd.date_range("2000-01-01", periods=4000)
    table = pd.DataFrame({"date": dates, "site": [f"S{n}" for n in range(4000)], "new cases": 1})
    with pytest.raises(InputError, match="county-days"):
        load_data(table)


def test_one_number_a_line(save):
    assert read_numbers(save("\ufeff0,1\r\n\r\n0,25 # best\r\n")).tolist() == [0.1, 0.25]
    with pytest.raises(InputError, match="Line 3"):
        read_numbers(save("0.1\n\nhalf\n"))
