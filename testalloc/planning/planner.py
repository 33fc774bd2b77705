"""`Planner` learns from a history once and makes any number of plans; `recommend` makes one."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from testalloc.agents.base import Agent
from testalloc.agents.forecast import ForecastAgent
from testalloc.base.errors import require, require_instance, require_whole
from testalloc.model.shipping import Shipping
from testalloc.model.world import World
from testalloc.planning.bounds import with_guard_rails
from testalloc.planning.history import History
from testalloc.planning.learning import Knowledge, Learning
from testalloc.planning.plan import Plan, make_plan
from testalloc.planning.records import Records, Table
from testalloc.planning.sharing import Situation
from testalloc.planning.site_facts import FACTS, BySite, SiteReader

MOST_DAYS = 31  # the forecast is of one week, and says little about a second month


class Planner:
    """Reads a history and learns from it, which is the slow part of planning.

    Args:
        results: Routine tests and positives; or with `routine`, the log of your own kits. A path,
            a DataFrame, what `load_data` returns, or None for no history.
        days: How long a shipment is to last.
        agent: Shares the kits; `ForecastAgent()` by default.
        routine: Routine tests and positives, if `results` is your own log.
        weights: Each site's priority, which multiplies its usual share and the worth of its
            positives: a mapping by name, a table of county,weight, or CDC's vulnerability file.
        sensitivity: The share of infected people whom a kit finds.
        specificity: The share of uninfected people whom a kit clears.
        sites: New sites, that no table has yet.
        **reading: Passed to `load_data`: `state`, `end`, `columns`, `populations` and so on.

    >>> planner = Planner("synthetic", state="Delaware", end="2020-07-15", days=7)
    >>> [planner.plan(kits, shipping=Shipping(box_size=40)).kits for kits in (1000, 2030)]
    [1000, 2000]
    """

    def __init__(
        self,
        results: Table | None,
        *,
        days: int = 1,
        agent: Agent | None = None,
        routine: Table | None = None,
        weights: BySite = None,
        sensitivity: float = 1.0,
        specificity: float = 1.0,
        sites: Sequence[str] = (),
        **reading: Any,
    ) -> None:
        require_whole("days", days, 1, MOST_DAYS)
        agent = ForecastAgent() if agent is None else agent
        require_instance("agent", agent, Agent)
        test = World(sensitivity=sensitivity, specificity=specificity)
        self._records, self._days = Records.read(results, routine, sites, reading), days
        history = History.of(self._records, days)
        self._reader = SiteReader(history.sites, reading)
        self._weights = self._reader.weights(weights)
        self._learning = Learning(agent, days, test)
        self._knowledge = self._learning.after(history, self._weights.values)

    def plan(
        self,
        kits: int,
        *,
        shipping: Shipping | None = None,
        minimum: BySite = None,
        maximum: BySite = None,
        capacity: BySite = None,
        stock: BySite = None,
        on_the_road: BySite = None,
        pending: BySite = None,
        previous: Plan | BySite = None,
    ) -> Plan:
        """Share out one shipment.

        Each argument from `minimum` on is one number for all sites, a mapping by name, or a table
        with a row for each site (a path or a DataFrame).

        Args:
            kits: The whole shipment.
            shipping: The box size, limits and guard rails. Unless it says otherwise, each site gets
                from a quarter of its usual share to 5 times it.
            minimum: The fewest kits for a site, in place of `shipping.minimum`.
            maximum: The most, in place of `shipping.maximum`.
            capacity: The most kits that a site can use in a day.
            stock: Unused kits at each site. Its table may have a column `on_the_road` too.
            on_the_road: Kits that were shipped and have not arrived.
            pending: Kits that were used, whose results are not back.
            previous: The plan before. Kits do not move from it for a difference within the noise.
        """
        situation = self.situation(
            shipping,
            minimum=minimum,
            maximum=maximum,
            capacity=capacity,
            stock=stock,
            on_the_road=on_the_road,
            pending=pending,
            previous=previous,
        )
        return make_plan(situation, kits)

    def situation(self, shipping: Shipping | None = None, **by_site: Any) -> Situation:
        """All that decides a plan but its size.

        Args:
            shipping, **by_site: As for `plan`.
        """
        shipping = Shipping() if shipping is None else shipping
        require_instance("shipping", shipping, Shipping)
        require(
            (shipping.every, shipping.transit) == (1, 0),
            "A plan is one shipment: give `days` and `on_the_road`, not `every` and `transit`.",
        )
        given: dict[str, Any] = {"minimum": shipping.minimum, "maximum": shipping.maximum}
        given |= {name: values for name, values in by_site.items() if values is not None}
        if isinstance(previous := given.get("previous"), Plan):
            given["previous"] = previous.table.set_index("county")["kits"]
        facts = self._reader.facts(self._weights, **given)
        return Situation(self._knowledge, with_guard_rails(shipping), facts)

    def as_of(self, day: pd.Timestamp) -> tuple[Knowledge, list[int]]:
        """What the rows up to a day would have taught, and the positions of the sites in them.

        Args:
            day: It is quickest to ask for one day after another.
        """
        history, weights = History.of(self._records.as_of(day), self._days), self._weights.values
        everywhere = enumerate(self._knowledge.history.sites)
        position = {(site.name, site.state, site.fips): at for at, site in everywhere}
        known = [position[site.name, site.state, site.fips] for site in history.sites]
        return self._learning.after(history, None if weights is None else weights[known]), known


def recommend(results: Table | None, kits: int, **settings: Any) -> Plan:
    """Say where one shipment of kits should go.

    Args:
        results: Routine tests and positives by date and site: a path, a DataFrame, what
            `load_data` returns, or None for no history.
        kits: The whole shipment.
        **settings: Those of `Planner` (`days`, `agent`, `routine`, `weights`, `sensitivity`,
            `specificity`, `sites`), of `Planner.plan` (`shipping`, `minimum`, `maximum`,
            `capacity`, `stock`, `on_the_road`, `pending`, `previous`) and of `load_data`.

    >>> plan = recommend("synthetic", 3000, days=7, state="Delaware", end="2020-07-15")
    >>> plan.kits, plan.table["county"].tolist()
    (3000, ['Kent', 'New Castle', 'Sussex'])
    """
    of_planner, of_plan = split_settings(settings)
    return Planner(results, **of_planner).plan(kits, **of_plan)


def split_settings(settings: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments for `Planner`, and those for `Planner.plan`.

    Args:
        settings: Both kinds together.
    """
    for field in fields(Shipping):
        misplaced = field.name in settings and field.name not in FACTS
        require(not misplaced, f"Give {field.name} as shipping=Shipping({field.name}=...).")
    of_plan = {key: settings[key] for key in ("shipping", *FACTS) if key in settings}
    return {key: value for key, value in settings.items() if key not in of_plan}, of_plan
