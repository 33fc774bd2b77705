"""A plan: the kits for each site, and the figures that go with them."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from testalloc.base.csv_files import basis_column
from testalloc.places.county import County, labels
from testalloc.planning import assumptions
from testalloc.planning.bounds import without_guard_rails
from testalloc.planning.reasons import reasons
from testalloc.planning.sharing import Shipment, Situation, churn
from testalloc.planning.yields import Estimate
from testalloc.reporting.shading import PEOPLE
from testalloc.results.curves import FURTHER_KITS

DECIMALS = 6  # in files


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """One shipment. Every count of positives is modelled, and is of true positives.

    Args:
        table: A row for each site; `docs/planning.md` lists the columns.
        sites: The places, in the table's order.
        days: How long the shipment is to last.
        expected: The positives that it should find, with a 90% range over the forecast and the
            saturation.
        expected_by_population: The same, if kits went by the usual shares.
        expected_unguarded: The same, with no guard rails and no previous plan to keep to.
        expected_afresh: The same, with guard rails but no previous plan to keep to.
        expected_of_further_kits: What 10,000 more kits would add.
        false_positives: The false ones to expect as well.
        has_guard_rails: Whether there was a guaranteed share or a cap by share.
        unguarded_without_kits: The sites that would get nothing without guard rails.
        shared_by: What the usual shares go by, such as "by population".
        churn: The share of kits that changed site since the previous plan; NaN without one.
        saturation: How fast positivity falls as testing widens, with a 90% range.
        left_over: Kits that fill no box, or that no site can use.
        last_result: The last day of the history.
        place_noun: What the sites are, in the plural.
        caption: The data's credit, and what was modelled.
        doubts: What a reader should know about the data.
        assumptions: What the plan and its figures rest on.
        notes: What was read, left out and repaired.
    """

    table: pd.DataFrame
    sites: tuple[County, ...]
    days: int
    expected: Estimate
    expected_by_population: float
    expected_unguarded: float
    expected_afresh: float
    expected_of_further_kits: float
    false_positives: float
    has_guard_rails: bool
    unguarded_without_kits: int
    shared_by: str
    churn: float
    saturation: Estimate
    left_over: int
    last_result: datetime.date | None
    place_noun: str
    caption: str
    doubts: tuple[str, ...]
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def kits(self) -> int:
        """The kits that ship."""
        return int(self.table["kits"].sum())

    @property
    def expected_positives(self) -> float:
        """The central figure of `expected`."""
        return self.expected.value

    def to_frame(self) -> pd.DataFrame:
        """The table as it is saved: rounded, and marked if its data is synthetic or modelled."""
        table = self.table.assign(last_result=self.table["last_result"].dt.date.astype(object))
        rough = {"kits_per_100k": 1, "weight": 3, "expected_positives": 1}
        return table.round(DECIMALS).round(rough).assign(**basis_column(self.caption))

    def __repr__(self) -> str:
        return f"{self.table.iloc[:, :5].to_string(index=False)}\n{self.caption}"


def make_plan(situation: Situation, kits: int) -> Plan:
    """Share out a supply, and work out what else could have been done with it.

    Args:
        situation: All that decides the shipment but its size.
        kits: The supply.
    """
    known, history = situation.knowledge, situation.knowledge.history
    shipment, unguarded = situation.share(kits), situation.unguarded().share(kits).kits
    larger = situation.wanted(situation.bounds(kits + FURTHER_KITS))
    previous = situation.facts.previous

    def found(sent: np.ndarray) -> float:
        return float(situation.yields.found(sent).sum())

    return Plan(
        table=_table(situation, shipment),
        sites=history.sites,
        days=known.agent.briefing.every,
        expected=situation.yields.estimate(shipment.kits, known.outlook, known.likely_saturations),
        expected_by_population=found(shipment.bounds.own_limits.plan(situation.usual)),
        expected_unguarded=found(unguarded),
        expected_afresh=found(shipment.wanted),
        expected_of_further_kits=found(larger) - found(shipment.wanted),
        false_positives=situation.yields.false_positives(shipment.kits),
        has_guard_rails=situation.shipping != without_guard_rails(situation.shipping),
        unguarded_without_kits=int((unguarded == 0).sum()),
        shared_by=assumptions.shared_by(situation),
        churn=float("nan") if previous is None else churn(previous, shipment.kits),
        saturation=Estimate.of(known.saturation, known.likely_saturations),
        left_over=kits - int(shipment.kits.sum()),
        last_result=history.dates[-1].date() if len(history.dates) else None,
        place_noun=history.place_noun,
        caption=history.caption,
        doubts=(*history.doubts, *_on_pending(situation, shipment), *situation.facts.doubts),
        assumptions=assumptions.of_plan(situation),
        notes=tuple(note for note in history.notes if note not in history.doubts),
    )


def _table(situation: Situation, shipment: Shipment) -> pd.DataFrame:
    known, facts = situation.knowledge, situation.facts
    history, outlook = known.history, known.outlook
    kits, unknown = shipment.kits, np.full(len(shipment.kits), np.nan)
    people = np.array([site.population or np.nan for site in history.sites])
    previous = unknown if facts.previous is None else facts.previous
    weights = known.agent.briefing.weights
    low, high = outlook.interval()
    given = {
        "weight": weights,
        "stock": facts.stock if facts.stock.any() else None,
        "on_the_road": facts.on_the_road if facts.on_the_road.any() else None,
    }
    return pd.DataFrame(
        {
            "county": labels(history.sites),
            "kits": kits,
            "rate": outlook.rate,
            "rate_low": low,
            "rate_high": high,
            "boxes": kits // situation.shipping.box_size,
            "code": pd.array([site.fips for site in history.sites], dtype="str"),
            "population": _whole(people),
            "kits_per_100k": PEOPLE * kits / people,
            "usual_kits": shipment.bounds.own_limits.plan(situation.usual),
            "recent_tests": _whole(history.recent_tests if history.counts_tests else unknown),
            "recent_positivity": history.recent_positivity if history.counts_tests else unknown,
            "last_result": history.last_results,
            "previous": _whole(previous),
            "change": _whole(kits - previous),
            **{name: values for name, values in given.items() if values is not None},
            "expected_positives": situation.yields.found(kits),
            "reason": reasons(situation, shipment),
        }
    )


def _whole(values: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(values, dtype="Int64")


def _on_pending(situation: Situation, shipment: Shipment) -> list[str]:
    """Say so if the pending kits changed nothing, as whoever listed them expects them to."""
    pending = situation.facts.pending
    if not pending.any():
        return []
    without = replace(situation, facts=replace(situation.facts, pending=0 * pending))
    if not np.array_equal(without.wanted(shipment.bounds), shipment.wanted):
        return []
    return [
        f"The {pending.sum():,} pending kits make no difference to this plan: they are used "
        "already, and say nothing about rates until their results are in the log. Give kits that "
        "are still unused as stock."
    ]
