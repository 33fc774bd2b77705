"""`Planner` learns from a history once and makes any number of plans; `recommend` makes one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from testalloc.agents.base import Agent
from testalloc.agents.forecast import ForecastAgent
from testalloc.base.arrays import Floats
from testalloc.base.errors import require, require_instance, require_whole
from testalloc.model.shipping import Shipping
from testalloc.model.world import World
from testalloc.planning.bounds import with_guard_rails
from testalloc.planning.history import History
from testalloc.planning.learning import Learning
from testalloc.planning.plan import Plan, make_plan
from testalloc.planning.records import Records, Table
from testalloc.planning.sharing import Situation
from testalloc.planning.site_facts import BySite, SiteReader

MOST_DAYS = 31  # the forecast is of one week, and says little about a second month
BY_SITE = ("minimum", "maximum", "capacity", "stock", "on_the_road", "pending", "previous")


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
        learning = checked_learning(agent, days, sensitivity, specificity)
        history = History.of(Records.read(results, routine, sites, reading))
        reader = SiteReader(history.sites, reading)
        self._knowledge = learning.after(history, mean_of_one(reader.weights(weights)))
        self._reading, self._weights_reader = reading, reader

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
        sites, shipping = self._knowledge.history.sites, checked_shipping(shipping)
        reader = SiteReader(sites, self._reading)
        facts = reader.facts(
            shipping,
            minimum=minimum,
            maximum=maximum,
            capacity=capacity,
            stock=stock,
            on_the_road=on_the_road,
            pending=pending,
            previous=kits_by_site(previous),
        )
        situation = Situation(self._knowledge, facts.limit(shipping, sites), facts)
        plan, of_weights = make_plan(situation, kits), self._weights_reader
        return replace(
            plan,
            doubts=(*plan.doubts, *of_weights.doubts, *reader.doubts),
            assumptions=(*plan.assumptions, *of_weights.assumptions),
        )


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
    of_plan = {key: settings.pop(key) for key in ("shipping", *BY_SITE) if key in settings}
    return Planner(results, **settings).plan(kits, **of_plan)


def checked_learning(
    agent: Agent | None, days: int, sensitivity: float, specificity: float
) -> Learning:
    """A fresh `Learning` for these arguments of `Planner`, or an error that names a bad one."""
    require_whole("days", days, 1, MOST_DAYS)
    agent = ForecastAgent() if agent is None else agent
    require_instance("agent", agent, Agent)
    return Learning(agent, days, World(sensitivity=sensitivity, specificity=specificity))


def checked_shipping(shipping: Shipping | None) -> Shipping:
    """The rules for one shipment, with a plan's guard rails where none are set."""
    shipping = Shipping() if shipping is None else shipping
    require_instance("shipping", shipping, Shipping)
    require(
        (shipping.every, shipping.transit) == (1, 0),
        "A plan is one shipment: give `days` and `on_the_road`, not `every` and `transit`.",
    )
    return with_guard_rails(shipping)


def kits_by_site(previous: Plan | BySite) -> BySite:
    """A previous plan in a form that `SiteReader` takes."""
    return previous.table.set_index("county")["kits"] if isinstance(previous, Plan) else previous


def mean_of_one(weights: Floats | None) -> Floats | None:
    """Weights on the scale that agents are given them."""
    return None if weights is None else weights / weights.mean()
