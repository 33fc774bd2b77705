"""The policies that the paper compares, with the plain names that it gives them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

BASELINE, OURS = "population", "forecast-routine"

# What a policy needs to know.
ROUTINE = "From published routine results"
OWN = "From the kits' own results alone"
NOTHING = "From no results"
TRUTH = "The most that is possible"


@dataclass(frozen=True)
class Policy:
    """A policy's name in the paper, what it knows, and its `[[agents]]` table in a scenario."""

    title: str
    knows: str
    agent: dict[str, Any]


POLICIES = {
    "clairvoyant": Policy("Knowing next week's true rates", TRUTH, {"name": "clairvoyant"}),
    OURS: Policy("Our forecast", ROUTINE, {"name": "forecast", "public_data": True}),
    "public-data": Policy("Spread by positivity", ROUTINE, {"name": "public-data"}),
    # Expecting no diminishing returns, it fills the counties to their caps, from the top down.
    "top-first": Policy(
        "Highest positivity first", ROUTINE, {"name": "public-data", "saturation": 0}
    ),
    "cases": Policy("By cases", ROUTINE, {"name": "cases"}),
    "forecast": Policy("Our forecast, unaided", OWN, {"name": "forecast"}),
    "plug-in": Policy("Spread by recent results", OWN, {"name": "plug-in"}),
    "eva": Policy("Greece's border policy, Eva", OWN, {"name": "eva"}),
    "thompson": Policy("Thompson sampling", OWN, {"name": "thompson"}),
    "epsilon-greedy": Policy("Back the leader (ε-greedy)", OWN, {"name": "epsilon-greedy"}),
    "test-volume": Policy("By routine tests", NOTHING, {"name": "test-volume"}),
    "naive": Policy("Even shares", NOTHING, {"name": "naive"}),
    BASELINE: Policy("By population", NOTHING, {"name": "population"}),
}


def agents(labels: Iterable[str]) -> list[dict[str, Any]]:
    return [POLICIES[label].agent | {"label": label} for label in labels]
