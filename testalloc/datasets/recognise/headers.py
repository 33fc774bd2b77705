"""Recognising what a column holds from its header."""

import re
from collections.abc import Iterable

import pandas as pd

from testalloc.base.errors import InputError, listing
from testalloc.base.spelling import header_key, simplify, words

_CUMULATIVE = "a?c?cumula(?:tive|ted|dos?)|cumul|cum|kumulativ|kumuliert|todate|running|sofar"
_NEW = "new|daily|weekly|increase|today|nuovi|novos|nuev[oa]s|nouveaux|neue?"
_TOTAL = "totale?|tot|all"
_FILLER = (
    "number|num|nb|no|n|count|of|by|the|people|persons|individuals|results?|found|done|used|"
    "performed|administered|conducted|processed|completed|reported|specimen|publish|date|"
    "with|covid|19|pcr|virus|lab|anzahl|nombre|numero|de|di|lastavailable"
)
_TESTS = (
    "tests?|tested|testingepisodes|kits?|specimens|samples|swabs|tamponi|pruebas|testes|testungen"
)
_CASES = "cases?|conf(?:irmed|irmados|irmes)?|infections|casos|casi|cas|fall|falle|faelle"


def _counts(core: str, also: str = "") -> str:
    """Headers made of one of the core words and nothing that would change its meaning."""
    others = f"(?:{_CUMULATIVE}|{_NEW}|{_TOTAL}|{_FILLER}|{core}|{also or core})*"
    return f"{others}(?:{core}){others}"


_PLACES = [
    "county|parish|borough|admin2|countyofresidence|residencecounty",
    "site|testsite|testingsite|clinic|facility|campus|school",
    "municipality|municipio|comun[ae]|commune|gemeente|gemeinde|kommune|city|town",
    "landkreis|kreis|district|ltla|utla|localauthority|lga|healthunit|phu|healthboard|hb",
    "dep|departement|department|departamento|provincia|comarca|canton|kanton|prefecture",
    "area|location|place|jurisdiction|geography|locality|zone|zip|zcta",
    "(?:geo|health)?region|regione|reg|ccaa",
]
_NAMED = "(?:reporting|denominazione|nom|nombre|nome|lib|name(?:of)?)?(?:{})(?:name|nm)?"
_CODED = "(?:id|cod|code|codice)?(?:{})(?:id|code|iso)?"
_STATES = "state|provincestate|province|pr|estado|uf|bundesland"
_GROUPING = re.compile(
    r"\bage(?!nc)|sex|gender|group|class|categ|race|ethn|alter|edad|type|zip|lab\b|batch|site|clinic"
)

# For each role, patterns for a simplified header, from the best to the last resort.
_PATTERNS = {
    "date": [
        "date|datum|data|fecha|jour",
        "(?:week)?end(?:ing)?date|weekend(?:ing)?|dateend",
        "(?:test|specimen|sample|collection|specimencollection|result)date",
        "(?:report(?:ed|ing)?|melde)(?:date|datum)|date(?:of)?(?:rep|report|reported)",
        "(?!.*(?:birth|death|update|todate|by)).*(?:date|datum|fecha).*",
        "day|dia",
        "timestamp|time|asof",
        "(?:year|iso|epi|mmwr)?(?:week|semaine|woche|semana)(?:of|start|begin|commenc)?n?(?:ing)?",
    ],
    "county": [*map(_NAMED.format, _PLACES), "name", *map(_CODED.format, _PLACES)],
    "state": [
        _NAMED.format(_STATES),
        "state(?:abbr|abbreviation|code)|st|" + _CODED.format(_STATES),
        _NAMED.format("country|countryregion|countriesandterritories|entity|nation"),
    ],
    "fips": ["(?:county)?fips(?:code)?|geoid", "statefips(?:code)?"],
    "positives": [
        _counts("positives?|positiv[io]s?|positifs|pos", f"{_TESTS}|{_CASES}"),
        _counts(_CASES),
        "p",
    ],
    "tests": [_counts(_TESTS), "t"],
    "negatives": [_counts("negatives?|neg", _TESTS)],
    "population": [
        r"(?:total|estimated)?(?:population|pop|residents)(?:estimated?|data)?\d*",
        r"(?:anz)?einwohner|bevoe?lkerung|poblacion|popolazione|populacao(?:tcu)?\d*",
    ],
    "level": [
        "(?:area|place|geo(?:graphy|graphic)?|location|region)(?:type|level)|geography|level",
        "granularit[ye]",
    ],
}
ROLES = tuple(role for role in _PATTERNS if role != "level")


def matching_headers(headers: Iterable[object], name: str) -> list[str]:
    """The headers that best fit a role or, for any other name, are spelled like it.

    >>> matching_headers(["Test % Positive", "Cumulative Positives", "New Positives"], "positives")
    ['New Positives']
    """
    keys = {str(header): header_key(header) for header in headers if len(str(header)) < 80}
    for pattern in _PATTERNS.get(name, [re.escape(header_key(name))]):
        ranks = {h: _rank(key) for h, key in keys.items() if re.fullmatch(pattern, key)}
        if ranks:
            return [header for header in ranks if ranks[header] == min(ranks.values())]
    return []


def expected(*names: str) -> list[re.Pattern[str] | str]:
    """What marks a table's header row, for `read_table`.

    Args:
        names: Roles, which stand for their usual headers, or headers.
    """
    return [re.compile("|".join(_PATTERNS[name])) if name in _PATTERNS else name for name in names]


def is_grouping(header: object) -> bool:
    """Whether a header names a breakdown of a place's counts, such as by age."""
    spelled = " ".join(words(header))
    return bool(_GROUPING.search(spelled)) and not re.search("percent|average", header_key(header))


def _rank(key: str) -> tuple[int, bool, bool]:
    """Prefer new counts to totals, the day of testing to that of reporting, and names to codes."""
    kind = ["daily", None, "cumulative"].index(stated_kind(key))
    return kind, bool(re.search("reported|publish", key)), not re.search("name$|^lib|^nom", key)


def stated_kind(header: str) -> str | None:
    """Whether a header says that its counts are "cumulative" or "daily"."""
    if re.search(_CUMULATIVE, simplify(header)):
        return "cumulative"
    return "daily" if re.search(_NEW, simplify(header)) else None


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """The header for the first of `names` that the table has. A role stands for its usual names."""
    return next((h for name in names for h in matching_headers(table.columns, name)), None)


def require_column(table: pd.DataFrame, *names: str) -> str:
    """Like `find_column`, with an error that lists the headers found."""
    if header := find_column(table, *names):
        return header
    raise InputError(f"There is no {names[0]!r} column among {listing(table.columns, most=12)}.")
