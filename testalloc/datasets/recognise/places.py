"""Which place a name or code means, and which names are no place."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache

from testalloc.base.spelling import phrase, simplify
from testalloc.base.vocabulary import pattern
from testalloc.places import census
from testalloc.places.county import County
from testalloc.places.names import Directory, fips_code, name_key, split_state

# The share of a table's names that must be one state's counties for it to be about that state:
# most under a header that says "county", and nearly all under any other.
_MOST, _NEARLY_ALL = 2 / 3, 0.85
_NEAR, _NEAR_IF_SHORT = 0.8, 0.75  # difflib's ratio for one wrong letter in five, or in four
_FEWEST_OFFICIAL = 10  # counties; a shorter table may be anyone's own selection
_FEWEST_STATE_CODES = 30  # no other country shares this many with the US


@dataclass(frozen=True)
class Spelling:
    """How some rows name their place.

    Args:
        name, state, fips: The cells, each blank where there is none.
    """

    name: str = ""
    state: str = ""
    fips: str = ""


def identify(
    spellings: Sequence[Spelling], state: str | None, header: str, kept: Collection[str] = ()
) -> list[County | None]:
    """The place that each spelling means: the Census's if it is one, and None if it is no place.

    Args:
        spellings: All those of one table.
        state: The user's word on where the counties are, for a table that does not say.
        header: That of the column of names.
        kept: Names that the user says are places, whatever they look like.
    """
    codes = set(letter_codes([spelling.name for spelling in spellings])).difference(kept)
    kept = {*kept, *codes}
    spellings = [_with_state(spelling) for spelling in spellings]
    named = [s for s in spellings if s.name in kept or not _is_no_place(s)]
    found = {spelling: _as_state(spelling) for spelling in named}
    says_county = "county" in simplify(header)
    if says_county or not _mostly(list(found.values())) or _may_be_foreign(named, header):
        found = _as_counties(named, state, _MOST if says_county else _NEARLY_ALL)
    american = any(found.values())
    found |= {s: None for s in named if s.name in kept and s not in found}
    own: dict[tuple[str, str], County] = {}
    places = {
        s: place or _own_place(s, american, own)
        for s, place in found.items()
        if place or (s.name and not (american and s.name in codes and is_no_place(s.name)))
    }
    return [places.get(spelling) for spelling in spellings]


def is_no_place(name: str) -> bool:
    """Whether a name says "unknown", "total", "elsewhere" or the like, and nothing more.

    Args:
        name: The name as written.

    >>> [is_no_place(name) for name in ("Okres neznámy", "Out of FL", "Unknown Lake")]
    [True, True, False]
    """
    said = phrase(name)
    if not said or name == "nan":  # as pandas writes a blank; Nan is in Thailand
        return bool(said) or not set(name) - set("-–—?.*_/ ")
    if pattern(r".* <total>|<total> (for|of) .*|.* (unknown|unassigned)|n ?[adr]").fullmatch(said):
        return True
    if pattern(r".*\b<institution>\b.*").fullmatch(said):
        return False
    mark = pattern(r"\b(<unknown>|<total>|<elsewhere>|<everywhere>|out of .*|outside)\b")
    rest = mark.sub("", said)
    if rest == said:
        return False
    others = [word for word in rest.split() if not pattern("<beside_no_place>").fullmatch(word)]
    return not others or bool(census.find_state(" ".join(others)))


def near_counties(name: str, states: Collection[str | None]) -> list[County]:
    """The counties that a name may be a slip for, nearest first.

    Args:
        name: A name that is no county's.
        states: The full names of the states to look in.

    >>> [county.name for county in near_counties("Browerd", ["Florida"])]
    ['Broward']
    """
    counties = {name_key(c.name): c for state in states for c in _by_state().get(state, ())}
    key = name_key(name)
    near = get_close_matches(key, counties, cutoff=_NEAR if len(key) > 4 else _NEAR_IF_SHORT)
    # A name with a further word, like East Broward, is a place of its own.
    return [counties[close] for close in near if len(key) <= len(close) + 2]


def covers_its_states(counties: Sequence[County]) -> bool:
    """Whether these are most of their states' counties, as in a health department's table.

    Args:
        counties: A table's places.
    """
    known = [county for county in counties if county.fips and county.state]
    states = {county.state for county in known}
    return len(known) >= _FEWEST_OFFICIAL and 2 * len(known) > sum(
        c.state in states for c in census.us_counties()
    )


def in_state(county: County, state: str) -> bool:
    """Whether a place lies in a state. One whose state is not given is taken to lie in any.

    Args:
        county: The place.
        state: The state, however it is spelled.
    """
    own = county.state or (county.name if county.fips else state)
    return name_key(_state_name(own) or own) == name_key(_state_name(state) or state)


def _with_state(spelling: Spelling) -> Spelling:
    name, state = split_state(spelling.name)
    return replace(spelling, name=name, state=spelling.state or state) if state else spelling


def _is_no_place(spelling: Spelling) -> bool:
    if not spelling.name:
        return not _by_code(spelling)
    return is_no_place(spelling.name)


def letter_codes(names: Sequence[str]) -> list[str]:
    """The codes of two capitals, if most names are such. Then NA is a place: Namibia, or Navarra.

    Args:
        names: The distinct cells of a column.
    """
    codes = [name for name in names if re.fullmatch("[A-Z]{2}", name)]
    return codes if len(codes) >= _MOST * len(names) else []


def _may_be_foreign(spellings: Sequence[Spelling], header: str) -> bool:
    """PA and SC are Brazil's too, and MD is Madrid: a few such codes need an American header."""
    codes = all(0 < len(spelling.name) <= 2 and not spelling.fips for spelling in spellings)
    return (
        codes
        and len(spellings) < _FEWEST_STATE_CODES
        and not re.search("state|^st$|jurisd", simplify(header))
    )


def _as_counties(
    spellings: Sequence[Spelling], state: str | None, share: float
) -> dict[Spelling, County | None]:
    """The Census county of each spelling, if any, and no entry for the state as a whole."""
    states = {spelling.state for spelling in spellings if spelling.state}
    if not _mostly([_state_name(name) for name in states]):  # Brazil has a PA and an SC too
        return {spelling: _by_county_code(spelling) for spelling in spellings}
    home = _home_state(spellings, _state_name(state or ""), share)
    found = {spelling: _as_county(spelling, home) for spelling in spellings}
    return {s: county for s, county in found.items() if county or not _is_statewide(s, home)}


def _is_statewide(spelling: Spelling, home: str | None) -> bool:
    state = _state_name(spelling.state) or home
    return state is not None and _state_name(spelling.name.removesuffix(" State")) == state


def _as_state(spelling: Spelling) -> County | None:
    place = census.find_state(spelling.name) if spelling.name else _by_code(spelling)
    return None if _by_county_code(spelling) else place


def _as_county(spelling: Spelling, home: str | None) -> County | None:
    if coded := _by_county_code(spelling):
        return coded
    state = _state_name(spelling.state) if spelling.state else home
    found = _directory().find(spelling.name, state) if state else []
    return _directory().counties[found[0]] if len(found) == 1 else None


def _by_code(spelling: Spelling) -> County | None:
    return census.places().get(fips_code(spelling.fips) or "")


def _by_county_code(spelling: Spelling) -> County | None:
    place = _by_code(spelling)
    return place if place and place.state else None


def _home_state(spellings: Sequence[Spelling], claimed: str | None, share: float) -> str | None:
    """The one state that has counties by this share of the names, or else the state claimed."""
    names = {name_key(s.name): s.name for s in spellings if not s.state and not s.name.isdigit()}
    homes = ({_directory().counties[p].state for p in _directory().find(n)} for n in names.values())
    votes = Counter(state for states in homes for state in states)
    (state, most), (_, next_most), *_ = [*votes.most_common(2), (None, 0), (None, 0)]
    if most <= max(next_most, 2 * votes[claimed]) or 2 * most < len(names):
        return claimed
    garbled = [n for n in names.values() if not _directory().find(n) and near_counties(n, [state])]
    return state if most + len(garbled) >= share * len(names) else claimed


def _own_place(spelling: Spelling, american: bool, seen: dict[tuple[str, str], County]) -> County:
    """A place that the Census does not know goes by the first of its spellings."""
    state = (american and _state_name(spelling.state)) or spelling.state
    place = County(" ".join(spelling.name.split()), state=state or None)
    return seen.setdefault((name_key(spelling.name), name_key(state)), place)


def _state_name(name: str) -> str | None:
    state = census.find_state(name)
    return state.name if state else None


def _mostly(found: Sequence[object]) -> bool:
    return sum(map(bool, found)) >= _MOST * len(found)


@cache
def _by_state() -> dict[str | None, list[County]]:
    grouped: dict[str | None, list[County]] = {}
    for county in _directory().counties:
        grouped.setdefault(county.state, []).append(county)
    return grouped


@cache
def _directory() -> Directory:
    return Directory([place for place in census.places().values() if place.state])
