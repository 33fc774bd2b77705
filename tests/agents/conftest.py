import datetime

import numpy as np
import pytest

import testalloc as ta
from testalloc.engine import loop
from testalloc.model.parts import Briefing


@pytest.fixture(scope="session")
def ask():
    """What an agent requests after one day's results, shaped (replications, counties)."""

    def request(agent, tests, positives, kits, pending=0, replications=1, shipping=None):
        counties = tuple(ta.County(str(n)) for n in range(len(tests)))
        briefing = Briefing(counties, datetime.date(2021, 1, 1), 9, replications, result_delay=1)
        agent = agent.fresh(briefing, np.random.default_rng(0))
        tests, positives, pending = (
            np.broadcast_to(counts, briefing.shape) for counts in (tests, positives, pending)
        )
        agent.begin_day(ta.Today(0, None, pending, ships=False))
        agent.consume_result(ta.Result(0, tests, positives))
        rules = shipping or ta.Shipping()
        limits = rules.limits(kits // rules.box_size, counties)
        return np.asarray(loop.ask(agent, ta.Today(2, limits, pending)), dtype=float)

    return request
