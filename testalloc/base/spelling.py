"""Comparing text the way a reader would, whatever its case, accents and punctuation."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


def words(text: object) -> list[str]:
    """
    >>> words("newCases (Doña Ana)")
    ['new', 'cases', 'dona', 'ana']
    """
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", str(text)))
    return [word.casefold() for word in _WORD_BREAK.split(bare) if word]


def simplify(text: object) -> str:
    """
    >>> simplify("De Soto") == simplify("DESOTO")
    True
    """
    return "".join(words(text))


def header_key(header: object) -> str:
    """
    >>> header_key("% Positive")
    'percentpositive'
    """
    return simplify(str(header).replace("%", " percent "))
