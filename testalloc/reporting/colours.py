"""Each agent's colour and marker, for figures and pages alike. Needs no matplotlib."""

import colorsys
import hashlib
import re

from testalloc.results import Case

# From the palettes that Okabe and Ito, and Paul Tol, made for colour-blind readers. No palette
# keeps twenty colours apart for everyone, so figures also name each agent or vary its marker.
_AGENTS = {
    "naive": ("#999999", "o"),
    "population": ("#56b4e9", "s"),
    "test-volume": ("#6699cc", "p"),
    "density": ("#997700", "h"),
    "round-robin": ("#555555", "X"),
    "epsilon-greedy": ("#e69f00", "^"),
    "decaying-epsilon": ("#ee8866", "<"),
    "softmax": ("#cc79a7", "v"),
    "annealing": ("#aa4499", ">"),
    "ucb1": ("#009e73", "D"),
    "ucb-tuned": ("#225522", "d"),
    "kl-ucb": ("#bbcc33", "P"),
    "thompson": ("#0072b2", "o"),
    "eva": ("#882255", "p"),
    "proportional-ucb": ("#44bb99", "h"),
    "public-data": ("#332288", "X"),
    "clairvoyant": ("#000000", "*"),
    "neural": ("#ee3377", "d"),
    "forecast": ("#d55e00", "s"),
}
_MARKERS = "osD^v<>PXph"
_HUES = 0.24  # the part of the colour wheel that an agent's variants spread over
_TURNS = 14.6  # keeps the usual values of ε and of discounts apart, also in deuteranopia


def colour_of(case: Case, agent: str) -> str:
    """The colour of one of a case's agents, as #rrggbb."""
    return agent_colour(agent)


def agent_colour(label: str) -> str:
    """The same for a label in any run. Variants of an agent are shades near its own colour.

    >>> agent_colour("thompson")
    '#0072b2'
    """
    if label in _AGENTS:
        return _AGENTS[label][0]
    name, (hue, shade) = label.partition("(")[0], _lots(label)[:2]
    if value := re.search(r"=(\d+(?:\.\d+)?)\)$", label):
        hue = _spread(float(value[1]))
        # Neighbouring values are close in hue, so the shade, which every reader sees, leaps.
        shade = (_lots(label[: value.start()])[1] + _TURNS * hue) % 1
    if name in _AGENTS:
        hue = colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(_AGENTS[name][0][1:])))[
            0
        ] + _HUES * (0.5 - hue)
    parts = colorsys.hls_to_rgb(hue % 1, 0.18 + 0.54 * shade, 0.68)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def agent_marker(label: str) -> str:
    """A shape that tells agents apart where colour cannot."""
    return _AGENTS[label][1] if label in _AGENTS else _MARKERS[int(_lots(label)[2] * len(_MARKERS))]


def _lots(label: str) -> list[float]:
    return [byte / 256 for byte in hashlib.sha256(label.encode(errors="replace")).digest()]


def _spread(value: float) -> float:
    """A place from 0 to 1. Settings crowd near 0 (ε) and 1 (discounts), so both are stretched."""
    return (value**0.5 + 1 - (1 - value) ** 0.5) / 2 if value <= 1 else value**-0.4
