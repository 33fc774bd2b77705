"""Finding a county from the many ways that people write its name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from testalloc.base.errors import InputError, listing, require, suggest
from testalloc.base.spelling import phrase
from testalloc.base.vocabulary import section
from testalloc.places.census import find_state
from testalloc.places.county import County, labels

_KIND = re.compile(
    r"^county of | (county( [a-z]{2})?|co|cn?ty|parish|(city and )?borough|census area|"
    r"municip(ality|io)|planning region)$"
)
_SHORT = {"saint": "st", "sainte": "ste", "and": ""}


@lru_cache(maxsize=2**14)  # the Census has 3,300 names, and each is looked up several times
def name_key(name: str) -> str:
    """What all spellings of a place's name have in common.

    Args:
        name: The name as written.

    >>> name_key("SAINT JOHNS County") == name_key("St. Johns")
    True
    """
    bare = _KIND.sub("", phrase(name))
    spelled = " ".join(_SHORT.get(word, word) for word in bare.split())
    return re.sub(r"(?<!\d) | (?!\d)", "", spelled) or str(name)  # Ward 1-1 is not Ward 11


def fips_code(cell: object) -> str | None:
    """Today's FIPS code, in full; None if the cell holds no such code.

    Args:
        cell: The code as written, which may be one that a county had before.

    >>> fips_code("1001.0"), fips_code(6), fips_code(46113)
    ('01001', '06', '46102')
    """
    digits = re.fullmatch(r"(?:0500000US|USA-)?(\d{1,5})(?:[.,]0{1,2})?", str(cell).strip())
    if not digits:
        return None
    code = digits[1].zfill(5 if len(digits[1]) > 2 else 2)
    return next((now for now, before in section("other_names").items() if code in before), code)


def split_state(name: str) -> tuple[str, str | None]:
    """A county's name, and the state that follows its comma, if one does.

    Args:
        name: The name as written.

    >>> split_state("Orange County, FL")
    ('Orange County', 'Florida')
    """
    county, comma, rest = name.rpartition(",")
    state = find_state(rest) if comma else None
    return (county, state.name) if state else (name, None)


class Directory:
    """Looks counties up by name, label or FIPS code, however those are spelled.

    Args:
        counties: Those to look among.
    """

    def __init__(self, counties: Sequence[County]) -> None:
        self.counties = counties
        self._labels = {label: position for position, label in enumerate(labels(counties))}
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, county in enumerate(counties):
            for key in {name_key(name) for name in _names(county)}:
                self._positions[key].append(position)

    def find(self, name: object, state: str | None = None) -> list[int]:
        """The position of every county that the name could mean.

        Args:
            name: A name, label or code.
            state: The full name of the only state to look in.
        """
        short, suffix = split_state(str(name))
        # "Baltimore" is the county, and "Norfolk" the city only as no county there has that name.
        for spelling in (short, f"{short} city", fips_code(name) or short):
            found = self._positions.get(name_key(spelling), [])
            if found := [p for p in found if (suffix or state) in (None, self.counties[p].state)]:
                return found
        return []

    def position(self, name: object) -> int:
        """The one county that the name means, or an error.

        Args:
            name: A name, label or code.
        """
        if name in self._labels:
            return self._labels[name]
        if not (found := self.find(name)):
            raise InputError(f"There is no county {name!r}. {suggest(str(name), self._labels)}")
        choices = (repr(f"{self.counties[p].name}, {self.counties[p].state}") for p in found)
        require(
            len(found) == 1, f"{name!r} could be {listing(choices, most=35)}; write one of those."
        )
        return found[0]


def match_counties(names: Iterable[object], counties: Sequence[County]) -> list[int]:
    """The position among `counties` of each name. An unknown or shared name is an error.

    Args:
        names: Names, labels or codes.
        counties: Those to look among.

    >>> match_counties(["DE SOTO COUNTY"], [County("Lee"), County("DeSoto")])
    [1]
    """
    names, directory = list(names), Directory(counties)
    positions = {name: directory.position(name) for name in dict.fromkeys(names)}
    return [positions[name] for name in names]


def _names(county: County) -> list[str]:
    in_full = [f"{county.name}, {county.state}"] if county.state and not county.fips else []
    coded = [county.fips, *section("other_names").get(county.fips, [])] if county.fips else []
    return [county.name, *in_full, *coded]
