"""Our colours, and each agent's colour and marker, for figures and pages. Needs no matplotlib.

An agent's class gives its look. No palette keeps twenty colours apart for every reader, so
figures also name each agent.
"""

import colorsys
import hashlib
import re
from dataclasses import replace

from testalloc.results import Case
from testalloc.results.about import AgentInfo, built_in

INK, MUTED, FAINT, ACCENT = "#1c2530", "#59636e", "#e3e7eb", "#0072b2"

_MARKERS = "osD^v<>PXph"
_HUES = 0.24  # the part of the colour wheel that an agent's variants spread over
_TURNS = 14.6  # keeps the usual values of ε and of discounts apart, also in deuteranopia
_LIGHTNESS = 0.18, 0.72  # darker reads as black, and lighter is lost on white
_SATURATION = 0.68  # about that of the built-in agents' colours


def colour_of(case: Case, agent: str) -> str:
    """The colour of one of a case's agents, as #rrggbb.

    Args:
        case: Where it played.
        agent: Its label.
    """
    return _colour(agent, _about(case, agent))


def marker_of(case: Case, agent: str) -> str:
    """The matplotlib marker of one of a case's agents. The arguments are as in `colour_of`."""
    return _marker(agent, _about(case, agent))


def agent_colour(label: str) -> str:
    """A colour that is the same in every run. Variants are shades near their agent's colour.

    Args:
        label: A built-in agent's, with or without settings, or any other text.

    >>> agent_colour("thompson")
    '#0072b2'
    """
    return _colour(label, _built_in(label))


def agent_marker(label: str) -> str:
    """A shape that tells agents apart where colour cannot. The label is as in `agent_colour`."""
    return _marker(label, _built_in(label))


def _about(case: Case, agent: str) -> AgentInfo:
    """An agent that is the only one of its class has the class's look, whatever its label."""
    about = case.about.get(agent) or _built_in(agent)
    alone = sum(other.name == about.name for other in case.about.values()) == 1
    return replace(about, name=agent) if alone and "(" not in agent else about


def _built_in(label: str) -> AgentInfo:
    name = label.partition("(")[0]
    found = built_in("Agent").get(name)
    return AgentInfo(
        name, colour=getattr(found, "colour", None), marker=getattr(found, "marker", None)
    )


def _colour(label: str, about: AgentInfo) -> str:
    own = about.colour and _as_hex(about.colour)
    if own and label == about.name:
        return own
    hue, shade = _hashed(label)[:2]
    if value := re.search(r"=(\d+(?:\.\d+)?)\)$", label):
        hue = _spread(float(value[1]))
        # Close values get close hues, so they differ widely in shade, which needs no colour vision.
        shade = (_hashed(label[: value.start()])[1] + _TURNS * hue) % 1
    if own:
        hue = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(own[1:])))[0] + _HUES * (
            0.5 - hue
        )
    darkest, lightest = _LIGHTNESS
    parts = colorsys.hls_to_rgb(hue % 1, darkest + (lightest - darkest) * shade, _SATURATION)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def _as_hex(colour: str) -> str | None:
    """None for what is not a colour: a saved run's text must not reach a page's styles as it is."""
    if re.fullmatch("#[0-9a-f]{6}", colour):
        return colour
    from matplotlib.colors import is_color_like, to_hex

    return to_hex(colour) if is_color_like(colour) else None


def _marker(label: str, about: AgentInfo) -> str:
    if about.marker and label == about.name:
        return about.marker
    return _MARKERS[int(_hashed(label)[2] * len(_MARKERS))]


def _hashed(label: str) -> list[float]:
    """Numbers from 0 to 1 that depend on the label alone."""
    return [byte / 256 for byte in hashlib.sha256(label.encode(errors="replace")).digest()]


def _spread(value: float) -> float:
    """A place from 0 to 1. Settings crowd near 0 (ε) and 1 (discounts), so both are stretched."""
    return (value**0.5 + 1 - (1 - value) ** 0.5) / 2 if value <= 1 else value**-0.4
