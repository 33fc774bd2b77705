"""Array types. Unless said otherwise, the last axis is counties and the first replications."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Counts = NDArray[np.int64]
Amount = TypeVar("Amount", float, Floats)  # one number, or one for each county
