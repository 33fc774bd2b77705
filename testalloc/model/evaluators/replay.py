"""A world made of the tests that were really run."""

from dataclasses import replace

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require, require_instance
from testalloc.datasets import Panel
from testalloc.datasets.provenance import Provenance
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.world import World

_MOST_TESTS = 10**9 - 1  # in a county on a day; NumPy's hypergeometric draw takes no more


class ReplayTestKitEvaluator(PandasTestKitEvaluator):
    """Answers "which of the tests that were run should we have kept?"

    Each kit is one of the day's real tests in its county, drawn without replacement, so a county
    can use no more kits than it ran tests. Nothing is assumed about saturation.

    The caps tell an agent where the real planners chose to test. `share_at_cap`, beside the first
    score, is the share of its kits that went to a county whose tests it then used up.

    Args:
        data: What `load_data` returns, for data with counts of tests.

    >>> import testalloc as ta
    >>> panel = ta.load_data(end="2020-06-07")
    >>> replay = ReplayTestKitEvaluator(panel)
    >>> everything = ta.Simulation(replay, [ta.NaiveAgent()], kits_per_day=10**6, replications=1)
    >>> everything.run(workers=1).summary["mean"].tolist() == [panel.positives.sum()]
    True
    """

    name = "replay"
    default_world = World(saturation=0)
    can_saturate = False

    def __init__(self, data: Panel) -> None:
        require_instance("The data to replay", data, Panel)
        require(
            np.nansum(data.tests[data.lead_in :]) > 0,
            f"A replay draws from real tests, and this data ({data.source}) counts none on these "
            "dates. Use data with a column of tests.",
        )
        require(
            np.nanmax(data.tests) <= _MOST_TESTS,
            f"A replay takes at most {_MOST_TESTS:,} tests in one place on one day.",
        )
        super().__init__(data)
        self.smoothing_days = 1
        self._real_tests, self._real_positives = _whole_counts(data)
        # A day without tests has no rate of its own. It gets no kits, and keeps the smoothed one.
        tested = self._real_tests > 0
        self._rates = np.divide(
            self._real_positives, self._real_tests, out=self._rates.copy(), where=tested
        )

    def start(self) -> None:
        super().start()
        self._kits, self._kits_at_cap = np.zeros((2, self.briefing.replications))

    def check_world(self, world: World) -> None:
        require(
            not np.any(world.saturation),
            "A replay draws from real tests, so `saturation` has no part in it. Leave it out of "
            "the world and of the uncertainty, or set it to 0.",
        )
        require(
            np.all(world.sensitivity == 1) and np.all(world.specificity == 1),
            "A replay's results already hold the real tests' errors. Leave `sensitivity` and "
            "`specificity` out of the world and of the uncertainty.",
        )

    def most_kits(self, day: int) -> Floats:
        return self._on(day, self._real_tests)

    def draw(self, day: int, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        tests = self.most_kits(day).astype(np.int64)
        positives = self._on(day, self._real_positives).astype(np.int64)
        self._kits += kits.sum(axis=1)
        self._kits_at_cap += np.where(kits == tests, kits, 0).sum(axis=1)
        return rng.hypergeometric(positives, tests - positives, kits)

    def details(self) -> dict[str, Floats]:
        return {"share_at_cap": self._kits_at_cap / np.maximum(self._kits, 1)}

    def provenance(self) -> Provenance:
        known = super().provenance()
        return replace(known, source=f"{known.source.removesuffix('.')}; its tests are replayed")


def _whole_counts(panel: Panel) -> tuple[Floats, Floats]:
    """Each day's tests and positives as whole numbers; none on a day whose tests are unknown.

    Repairs can spread a count over several days in fractions. Rounding the running total keeps
    the sum, where rounding each day would lose every positive of a county with 0.4 a day.
    """
    unknown = np.isnan(panel.tests) | np.isnan(panel.positives)
    totals = np.where(unknown, 0, [panel.tests, panel.positives]).cumsum(axis=1).round()
    tests, positives = np.diff(totals, axis=1, prepend=0)
    return tests, np.minimum(positives, tests)
