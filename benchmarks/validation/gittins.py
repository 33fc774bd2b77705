"""Our Gittins index beside the one that Greece's published code computes."""

from scipy.optimize import brentq
from scipy.special import betainc

from testalloc.agents.eva import optimistic_gittins


def published_index(a: float, b: float, gamma: float = 0.9) -> float:
    """The root of λ = μ(1 − γF(λ; a+1, b)) − γλ(1 − F(λ; a, b))."""

    def excess(index: float) -> float:
        gain = a / (a + b) * (1 - gamma * betainc(a + 1, b, index))
        return gain - gamma * index * (1 - betainc(a, b, index)) - index

    return brentq(excess, 0, 1)


def indices(a: float = 1, b: float = 99) -> dict[str, float]:
    """For a Beta(a, b) belief."""
    ours = float(optimistic_gittins(a, b))
    return {"mean": a / (a + b), "ours": ours, "published": published_index(a, b)}
