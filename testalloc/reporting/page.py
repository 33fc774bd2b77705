"""The figures and the page of a run."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import jinja2

from testalloc.base.errors import listing, require_choice
from testalloc.base.files import replacing
from testalloc.reporting import glossary, standings, style, tables, words
from testalloc.reporting.explorer import explorer
from testalloc.reporting.gallery import pictures
from testalloc.results import Results

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_RANKED = 8  # cases of a sweep whose rankings are shown in full
_MOST_LISTED = 200  # cases in the table of winners
_MOST_NOTES = 40
_MOST_EXPLAINED = 4

Images = dict[str, list[dict[str, str]]]


def write_report(results: Results, folder: str | Path, formats: Sequence[str] = ("png",)) -> None:
    """Write `figures/`, in each of these formats, and a `report.html` that needs no other file."""
    formats = [formats] if isinstance(formats, str) else formats
    for format in formats:
        require_choice("figure format", format, style.FORMATS)
    images = _write_figures(results, Path(folder, "figures"), formats)
    with replacing(Path(folder, "report.html")) as scratch:
        scratch.write_bytes(_page(results, images).encode(errors="replace"))


def _write_figures(results: Results, folder: Path, formats: Sequence[str]) -> Images:
    """Returns the page's copies, by kind. They are always PNG, whose size has a bound."""
    images: Images = defaultdict(list)
    for picture in pictures(results):
        ax = picture.draw()
        files = {format: style.render(ax, format) for format in dict.fromkeys(["png", *formats])}
        for format in formats:
            with replacing(folder / f"{picture.name}.{format}") as scratch:
                scratch.write_bytes(files[format])
        images[picture.kind].append({"png": _base64(files["png"]), "alt": picture.description})
    return images


def _page(results: Results, images: Images) -> str:
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    first = replace(results, cases=results.cases[:1])
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    return jinja.get_template("report.html").render(
        results=results,
        first=first,
        words=words,
        glossary=glossary,
        colour=style.agent_colour,
        images=images,
        findings={score: words.headline(results, score) for score in results.scores},
        named=_named_first(results),
        rankings={case: tables.rankings(results, case) for case in results.cases[:_MOST_RANKED]},
        value_winners=tables.value_winners(first),
        winners=tables.sweep_winners(replace(results, cases=results.cases[:_MOST_LISTED])),
        explorer=explorer(first),
        assumptions=_assumptions(results),
        notes=_notes(results),
        version=version("testalloc"),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _named_first(results: Results) -> list[str]:
    """The agents that the headline names, if few enough to explain beside it."""
    named, _ = standings.most_wins(results, results.scores[0])
    if len(results.cases) == 1:
        named += standings.best_unaided(results, results.case, results.scores[0])
    return named if len(named) <= _MOST_EXPLAINED else []


def _assumptions(results: Results) -> list[list[str]]:
    """Each one's meaning and its value; or its values, where a sweep varies it."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for case in results.cases:
        for key, value in case.assumptions.items():
            values[key][_value(value)] = None
    return [
        [f"{glossary.assumption(key)} [{key}]", listing(seen, 8)] for key, seen in values.items()
    ]


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return listing(f"{name}: {amount}" for name, amount in value.items())
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _notes(results: Results) -> list[str]:
    notes = list(dict.fromkeys(note for case in results.cases for note in case.provenance.notes))
    rest = [f"{len(notes) - _MOST_NOTES:,} more are in run.json."] * (len(notes) > _MOST_NOTES)
    return notes[:_MOST_NOTES] + rest


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
