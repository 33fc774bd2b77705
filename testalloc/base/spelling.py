"""Comparing text the way a reader would, whatever its case, accents and punctuation."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


def words(text: object) -> list[str]:
    """The words of a text, in lower case and without accents.

    Args:
        text: Anything that prints as text.

    >>> words("newCases (Doña Ana)")
    ['new', 'cases', 'dona', 'ana']
    """
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", str(text)))
    return [word.casefold() for word in _WORD_BREAK.split(bare) if word]


def phrase(text: object) -> str:
    """Its `words`, with a space between them.

    Args:
        text: Anything that prints as text.
    """
    return " ".join(words(text))


def simplify(text: object) -> str:
    """Its `words`, run together.

    Args:
        text: Anything that prints as text.

    >>> simplify("De Soto") == simplify("DESOTO")
    True
    """
    return "".join(words(text))


def header_key(header: object) -> str:
    """A header simplified, but with a percentage still told from a count.

    Args:
        header: A column's header.

    >>> header_key("% Positive")
    'percentpositive'
    """
    return simplify(str(header).replace("%", " percent "))
