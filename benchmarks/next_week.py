"""The forecast agent's error in next week's positivity, when it is given routine counts alone."""

import numpy as np

import testalloc as ta
from testalloc.engine.loop import ask
from testalloc.model.parts import Briefing
from testalloc.model.today import PublicData

WEEK = 7
WARM_UP = 28  # days of counts before the first forecast that is scored


def error_ratio(agent: ta.ForecastAgent, panel: ta.Panel, replications: int = 1) -> np.ndarray:
    """Its mean absolute error over that of repeating last week's, on place-weeks with tests."""
    tests, positives = panel.routine_counts()
    volume = panel.routine_tests().to_numpy()
    first, last = max(panel.lead_in - WARM_UP, 0), len(tests) - WEEK
    briefing = Briefing(panel.counties, panel.dates[first].date(), last - first, replications)
    agent = agent.fresh(briefing, np.random.default_rng(0))
    errors = np.zeros(replications + 1)
    for day in range(first, last):
        counts = ta.Result(day - first, tests[None, day], positives[None, day])
        public = PublicData((counts,), volume[day])
        ask(agent, ta.Today(counts.day + 1, None, None, volume[day], public, ships=False))
        if (last - 1 - day) % WEEK == 0 and counts.day >= WARM_UP:
            weeks = slice(day + 1 - WEEK, day + 1), slice(day + 1, day + 1 + WEEK)
            tested = np.array([tests[week].sum(axis=0) for week in weeks])
            before, after = [positives[week].sum(axis=0) for week in weeks] / tested.clip(1)
            guesses = np.vstack([np.exp(agent.predict(counts.day + WEEK).mean).clip(0, 1), before])
            errors += np.abs(guesses - after)[:, tested.all(axis=0)].sum(axis=1)
    return errors[:-1] / errors[-1]
