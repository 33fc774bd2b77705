import io
import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from testalloc.base.questions import OpenQuestions
from testalloc.datasets import load_data


@pytest.fixture
def load(save):
    """Load a table given as a header and rows."""
    return lambda *lines, **settings: load_data(save("\n".join(lines) + "\n"), **settings)


@pytest.fixture(scope="session")
def load_series():
    """Load one made-up county's counts, a day apart from 2021-01-01. None is a missing row."""

    def load_series(positives, tests=None, counts="daily", step="1D", **settings):
        dates = pd.date_range("2021-01-01", periods=len(positives), freq=step)
        table = pd.DataFrame({"date": dates, "county": "Elm", "positives": positives})
        table = table if tests is None else table.assign(tests=tests)
        table = table.dropna(subset="positives")
        return load_data(table, counts=counts, populations={"Elm": 58_000}, **settings)

    return load_series


@pytest.fixture
def fdoh_replies():
    """Made-up replies in FDOH's form, by file name."""

    def reply(day):
        rows = [
            ("DADE", 100 + 10 * day, 1000 + 100 * day),
            ("BAY", day, 20 * day),
            ("Unknown", 1, 1),
        ]
        fields = ("COUNTYNAME", "T_positive", "T_total")
        features = [
            {"attributes": dict(zip(fields, row, strict=True), COUNTY="025")} for row in rows
        ]
        return json.dumps({"features": features}).encode()

    return {f"202004{20 + day}.json": reply(day) for day in range(4)} | {"county-info.json": b"[]"}


@pytest.fixture
def fdoh_archive(fdoh_replies):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in fdoh_replies.items():
            member = tarfile.TarInfo(f"site/public/assets/data/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture(scope="session")
def case():
    """The path of a small made-up file that shows one kind of fault."""
    return lambda name: Path(__file__).with_name("cases") / f"{name}.csv"


@pytest.fixture(scope="session")
def sites():
    """A table of sites with these rates: 1,000 tests a day or so, and seeded positives."""

    def sites(days=28, **rates):
        rng = np.random.default_rng(0)
        dates = pd.date_range("2021-03-01", periods=days).strftime("%Y-%m-%d")
        table = pd.MultiIndex.from_product([dates, rates], names=["date", "site"]).to_frame(False)
        table["tests"] = rng.poisson(1000, len(table))
        return table.assign(positives=rng.binomial(table["tests"], table["site"].map(rates)))

    return sites


@pytest.fixture(scope="session")
def questions():
    """What loading a table asks."""

    def questions(source, **settings):
        with pytest.raises(OpenQuestions) as error:
            load_data(source, **settings)
        return error.value.questions

    return questions
