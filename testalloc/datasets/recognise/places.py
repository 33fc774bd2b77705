"""Which county each row is about, and which rows are about no county."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from testalloc.base.spelling import simplify, words
from testalloc.places import census
from testalloc.places.county import County
from testalloc.places.names import Directory, fips_code, name_key, split_state

_NO_PLACE = re.compile(
    r"|(.* |sub)?totals?( (for|of|all|cases|state|counties)\b.*)?|sum|world|"
    r"all( .*(counties|areas|sites|regions))?|"
    r"overall|(state|nation|country) ?wide.*|national|us|usa|united states|totale|gesamt|insgesamt|"
    r"(unknown|unassigned|unallocated|missing|pending|out of|outside|repatriated)( .*)?|"
    r"not (reported|stated|known)( .*)?|"
    r".* (unknown|unassigned)|unk|other|none|null|nan|n a|non residents?|international|"
    r"summe|unbekannt|inconnu|desconocido|importados indefinidos|(in fase di|fuori regione) .*"
)
_MOST, _NEARLY_ALL = 2 / 3, 0.85


@dataclass(frozen=True)
class Spelling:
    """How some rows name their place."""

    name: str = ""
    state: str = ""
    fips: str = ""


def identify(spellings: Sequence[Spelling], state: str | None, header: str) -> list[County | None]:
    """The place that each spelling means: the Census's if it is one, and None if it is no place.

    `state` is the user's word on where the counties are, for a table that does not say.
    """
    spellings = [_with_state(spelling) for spelling in spellings]
    named = [spelling for spelling in spellings if not _is_no_place(spelling)]
    found = {spelling: _as_state(spelling) for spelling in named}
    says_county = "county" in simplify(header)
    if says_county or not _mostly(list(found.values())) or _may_be_foreign(named, header):
        found = _as_counties(named, state, _MOST if says_county else _NEARLY_ALL)
    american = any(found.values())
    own: dict[tuple[str, str], County] = {}
    places = {
        s: place or _own_place(s, american, own) for s, place in found.items() if place or s.name
    }
    return [places.get(spelling) for spelling in spellings]


def covers_its_states(counties: Sequence[County]) -> bool:
    """Whether these are most of their states' counties, as in a health department's table."""
    known = [county for county in counties if county.fips and county.state]
    states = {county.state for county in known}
    return len(known) >= 10 and 2 * len(known) > sum(
        c.state in states for c in census.us_counties()
    )


def in_state(county: County, state: str) -> bool:
    """A place whose state is not given is taken to be in any."""
    own = county.state or (county.name if county.fips else state)
    return name_key(_state_name(own) or own) == name_key(_state_name(state) or state)


def _with_state(spelling: Spelling) -> Spelling:
    name, state = split_state(spelling.name)
    return replace(spelling, name=name, state=spelling.state or state) if state else spelling


def _is_no_place(spelling: Spelling) -> bool:
    if not spelling.name:
        return not _by_code(spelling)
    return bool(words(spelling.name) and _NO_PLACE.fullmatch(" ".join(words(spelling.name))))


def _may_be_foreign(spellings: Sequence[Spelling], header: str) -> bool:
    """PA and SC are Brazil's too, and MD is Madrid: a few such codes need an American header."""
    codes = all(0 < len(spelling.name) <= 2 and not spelling.fips for spelling in spellings)
    return codes and len(spellings) < 30 and not re.search("state|^st$|jurisd", simplify(header))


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
    evident = most > next_most and most >= share * len(names) and most > 2 * votes[claimed]
    return state if evident else claimed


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
def _directory() -> Directory:
    return Directory([place for place in census.places().values() if place.state])
