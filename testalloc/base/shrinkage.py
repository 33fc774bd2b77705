"""Steadying a rate that rests on few tests."""

from typing import Any


def shrunk(positives: Any, tests: Any, pooled_rate: Any, prior_tests: Any) -> Any:
    """A county's rate, as if it had also done `prior_tests` tests at the rate of all counties.

    It is plain arithmetic, so it serves numbers, arrays and compiled kernels alike.

    >>> round(shrunk(1, 1, 0.05, 19), 4)  # one positive in one test is no rate of 100%
    0.0975
    """
    return (positives + prior_tests * pooled_rate) / (tests + prior_tests)
