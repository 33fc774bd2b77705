"""From the runs of one case's agents to what is kept of them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from testalloc.engine.loop import AgentRun
from testalloc.engine.setup import Setup
from testalloc.engine.tally import Tally
from testalloc.places.by_county import in_county_order
from testalloc.places.county import labels
from testalloc.results.about import AgentInfo, ScoreInfo
from testalloc.results.case import Case


def gathered(runs: Sequence[AgentRun], tallies: Sequence[Tally]) -> Case:
    """The case that these runs belong to, with each one's tally."""
    setup, briefing = runs[0].setup, runs[0].setup.briefing_for(0)
    data = setup.evaluator.without_kits().fresh(briefing, setup.stream(briefing, "world"))
    evaluator = setup.evaluator.fresh(briefing, setup.stream(briefing, "world"))
    days, counties = range(briefing.days), briefing.counties
    by_day = (in_county_order(data.positive_rates(day), counties, "rates") for day in days)
    rates = [np.reshape(values, (-1, len(counties))).mean(axis=0) for values in by_day]
    reported = [
        in_county_order(data.reported_positives(day), counties, "positives") for day in days
    ]
    return Case(
        settings=briefing.settings,
        counties=counties,
        start=briefing.start,
        supply=setup.supply,
        rates=np.array(rates),
        reported=None if reported[0] is None else np.array(reported),
        assumptions=_assumptions(setup),
        provenance=evaluator.provenance(),
        sees={run.label: str(run.agent.sees) for run in runs},
        scores={label: ScoreInfo.of(s, s.parameters) for label, s in runs[0].scores.items()},
        tallies={run.label: tally for run, tally in zip(runs, tallies, strict=True)},
        about={run.label: AgentInfo.of(run.agent, run.agent.parameters) for run in runs},
        draws=setup.draws,
        basis=evaluator.basis(),
    )


def _assumptions(setup: Setup) -> dict[str, Any]:
    """Every setting as it was applied."""
    known = asdict(setup.world) | asdict(setup.shipping) | asdict(setup.stock)
    known["public_data_lag"] = setup.evaluator.publication_lag(setup.world.public_data_lag)
    known["population_share"] = setup.shipping.population_share or 0.0
    if (weights := setup.briefing.weights) is not None:
        known["weights"] = dict(zip(labels(setup.briefing.counties), weights.tolist(), strict=True))
    return known | setup.evaluator.assumptions() | {"seed": setup.seed}
