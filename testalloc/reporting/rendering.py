"""Turning a template into a page of HTML that needs no other file."""

import base64
import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from testalloc.reporting import drawing, words

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, script: str = "", **values: Any) -> str:
    """Fill in a template. Every value is escaped, so users' text stays text.

    Args:
        template: A file in `templates/`. One that extends `base.html` gives a whole page.
        script: A JavaScript file there, which is the only script that the page may run.
        **values: The template's variables. The modules `words` and `drawing` are always there.
    """
    code = (_TEMPLATES / script).read_text(encoding="utf-8") if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = _environment().get_template(template).render(script=code, script_hash=digest, **values)
    return page.encode(errors="replace").decode()  # a name from the command line may not be UTF-8


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, drawing=drawing, version=version("testalloc"))
    environment.filters["first_capital"] = words.capital
    return environment
