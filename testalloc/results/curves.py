"""How a score changes along a swept number: an agent's parameter, or the supply."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import require, require_between, require_choice
from testalloc.results.case import Case
from testalloc.results.robustness import middle_range, without_luck
from testalloc.results.tables import estimate, varied_parameters

SUPPLY_KEYS = ("kits_per_day", "kits_per_shipment")
FURTHER_KITS = 10_000  # a round order, which finds enough cases to quote as a whole number
SUPPLY_COLUMNS = {  # each figure of the supply curve, and the ends of its range
    "found": ["found", "found_low", "found_high"],
    "further": ["per_10000_more", "more_low", "more_high"],
    "cost": ["cost_per_further_case", "cost_low", "cost_high"],
}


def curve(case: Case, key: str, score: str) -> pd.DataFrame:
    """One case's points of `Results.curve`."""
    table = pd.DataFrame({"agent": case.agents, **_with_range(case, case.values(score))})
    if key in case.settings:
        return table
    varied = varied_parameters(case)
    require_choice("swept key or parameter", key, [*case.settings, *varied])
    table = table[table["agent"].isin(varied[key])]
    others = {name: table["agent"].map(by_agent) for name, by_agent in varied.items()}
    table = table.assign(**others).dropna(axis=1, how="all")
    return table.assign(agent=[case.about[label].name for label in table["agent"]])


def supply_curve(cases: Sequence[Case], price: float | None) -> pd.DataFrame:
    """`Results.supply_curve`."""
    key = next((key for key in SUPPLY_KEYS if key in cases[0].settings), None)
    require(key, f"A supply curve needs a sweep of {' or '.join(SUPPLY_KEYS)}.")
    if price is not None:
        require_between("price_per_kit", price, 0, np.inf)
    alike: dict[str, list[Case]] = {}
    for case in sorted(cases, key=lambda case: case.supply.sum()):
        alike.setdefault(repr([v for k, v in case.settings.items() if k != key]), []).append(case)
    parts = []
    for steps in alike.values():
        for case, larger in zip(steps, [*steps[1:], None], strict=True):
            parts.append(_step(case, larger, price).assign(**case.settings))
    return pd.concat(parts, ignore_index=True)


def _step(case: Case, larger: Case | None, price: float | None) -> pd.DataFrame:
    """What one supply finds, and what each further kit adds on the way to the next."""
    found, kits = _found(case), case.supply.sum()
    further = np.full_like(found, np.nan)
    if larger is not None and larger.supply.sum() > kits:
        # The two cases share their draws and their luck, so replications can be paired.
        further = (_found(larger) - found) / (larger.supply.sum() - kits)
    total, more = _with_range(case, found), _with_range(case, further * FURTHER_KITS)
    spent = FURTHER_KITS * (np.nan if price is None else price)
    cost = {key: spent / np.where(cases > 0, cases, np.nan) for key, cases in more.items()}
    return pd.DataFrame(
        {
            "agent": case.agents,
            "kits": kits,
            "found": total["mean"],
            "found_low": total["low"],
            "found_high": total["high"],
            "per_10000_more": more["mean"],
            "more_low": more["low"],
            "more_high": more["high"],
            "cost_per_further_case": cost["mean"],
            "cost_low": cost["high"],  # the more that kits find, the less a case costs
            "cost_high": cost["low"],
        }
    )


def _found(case: Case) -> Floats:
    """True positives by agent and replication. Without that score, no positive was false."""
    for label, info in case.scores.items():
        if info.name == "true-positives":
            return case.values(label)
    return np.array([tally.each["positives"] for tally in case.tallies.values()])


def _with_range(case: Case, values: Floats) -> dict[str, Floats]:
    """The 90% range over uncertain assumptions; without any, the interval of simulation error."""
    if case.draws:
        low, _, high = middle_range(without_luck(case.draws, values))
    else:
        low, high = (estimate(values)[end] for end in ("ci_low", "ci_high"))
    return {"mean": values.mean(axis=1), "low": low, "high": high}
