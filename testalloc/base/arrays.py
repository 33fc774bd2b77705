"""Array types. Unless said otherwise, the last axis is counties and the first replications."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Counts = NDArray[np.int64]
Amount = TypeVar("Amount", float, Floats)  # one number, or one for each county


def read_only(array: np.ndarray) -> np.ndarray:
    """The same array, locked so that an agent or a score cannot change what others will see."""
    # By keyword, this takes three times as long.
    array.setflags(False)  # type: ignore[call-arg]
    return array
