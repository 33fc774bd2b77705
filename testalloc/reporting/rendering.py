"""Turning a template into a page of HTML that needs no other file."""

import base64
import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from testalloc.reporting import drawing, words

_TEMPLATES = Path(__file__).with_name("templates")
_KEPT_WHOLE = re.compile(r"\d{4}-\d\d-\d\d|[-+]\d+% to [-+]\d+%")


def render(template: str, script: str = "", **values: Any) -> str:
    """Fill in a template. Every value is escaped, so users' text stays text.

    Args:
        template: A file in `templates/`. One that extends `base.html` gives a whole page.
        script: A JavaScript file there, which is the only script that the page may run.
        **values: The template's variables. The modules `words` and `drawing` are always there.
    """
    code = (_TEMPLATES / script).read_text(encoding="utf-8") if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = environment().get_template(template).render(script=code, script_hash=digest, **values)
    return page.encode(errors="replace").decode()  # a name from the command line may not be UTF-8


@cache
def environment() -> jinja2.Environment:
    """The templates, with the globals and filters that they use."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, drawing=drawing, version=version("testalloc"))
    environment.filters.update(first_capital=words.capital, unbroken=_unbroken)
    return environment


def _unbroken(html: str) -> str:
    """Escaped text, in which no line may break within a date or a range of percentages."""
    return _KEPT_WHOLE.sub(r'<span class="whole">\g<0></span>', str(html))
