"""Pieces of the page. Results are drawn by the report's own macros, so they look the same."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import jinja2
from shiny import ui

from testalloc.base.errors import InputError
from testalloc.reporting.rendering import environment


def filled(template: str, **values: Any) -> ui.HTML:
    """A template as a piece of the page. Every value is escaped, so users' text stays text.

    Args:
        template: A file in `templates/`, here or in `reporting`.
        **values: Its variables.
    """
    return ui.HTML(_templates().get_template(template).render(**values))


def problem(error: Exception, *more: ui.TagChild) -> ui.Tag:
    """A message about bad input, as the command line words it.

    Args:
        error: What was wrong.
        more: Goes under it.
    """
    return ui.div(ui.p(str(error)), *more, class_="problem", role="alert")


def or_problem(draw: Callable[[], ui.TagChild]) -> Callable[[], ui.TagChild]:
    """Have an output show the message of bad input in place of its content.

    Args:
        draw: Returns the content.
    """

    @wraps(draw)
    def drawn() -> ui.TagChild:
        try:
            return draw()
        except InputError as error:
            return problem(error)

    return drawn


def group(title: str, *controls: ui.TagChild) -> ui.Tag:
    """Controls under a heading.

    Args:
        title: The heading.
        controls: What it holds.
    """
    return ui.tags.fieldset(ui.tags.legend(title), *controls)


def folded(title: str, *controls: ui.TagChild) -> ui.Tag:
    """Controls that most people can leave alone, out of sight until they are asked for.

    Args:
        title: What to click.
        controls: What it shows.
    """
    return ui.tags.details(ui.tags.summary(title), *controls)


def explained(label: str, hint: str) -> ui.TagList:
    """A control's label, with smaller text under it.

    Args:
        label: A few words.
        hint: A sentence, or nothing.
    """
    return ui.TagList(label, ui.span(hint, class_="note") if hint else None)


@cache
def _templates() -> jinja2.Environment:
    shared = environment()
    assert shared.loader
    own = jinja2.PackageLoader("testalloc.app")
    return shared.overlay(loader=jinja2.ChoiceLoader([own, shared.loader]))
