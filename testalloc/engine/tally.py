"""What is kept of an agent's replications."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from testalloc.base.arrays import Floats


@dataclass(eq=False)
class Tally:
    """Totals for each replication, and sums over replications for each day and county.

    `each` holds arrays whose last axis is replications: "kits", "positives", "scores" (a row for
    each score), and "detail.NAME" (likewise, NaN for scores without that detail).
    `sums` holds "kits" and "positives" by day and county, and "scores" by score and county (NaN
    for scores that do not add up by county).
    """

    each: dict[str, Floats]
    sums: dict[str, Floats]
    replications: int

    def with_room(self, replications: int) -> "Tally":
        """An empty tally of this form, to `absorb` blocks into."""
        each: dict[str, Floats] = {
            key: np.zeros((*a.shape[:-1], replications)) for key, a in self.each.items()
        }
        return Tally(each, {key: np.zeros_like(a) for key, a in self.sums.items()}, 0)

    def absorb(self, block: "Tally") -> "Tally":
        """Add the next block. This tally stays valid, so an interrupt cannot leave half of one."""
        done = self.replications + block.replications
        for key, values in block.each.items():
            self.each[key][..., self.replications : done] = values
        return Tally(self.each, {key: a + block.sums[key] for key, a in self.sums.items()}, done)

    def mean(self, key: str) -> Floats:
        return self.sums[key] / self.replications

    @property
    def details(self) -> dict[str, Floats]:
        """Each detail's mean, by score."""
        found = {key: a for key, a in self.each.items() if key.startswith("detail.")}
        return {key.removeprefix("detail."): a.mean(axis=1) for key, a in found.items()}

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        """The flat form that files hold."""
        groups = {"each": self.each, "sums": self.sums}
        flat = {f"{prefix}{g}.{key}": a for g, group in groups.items() for key, a in group.items()}
        return flat | {f"{prefix}replications": np.array(self.replications)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        def group(start: str) -> dict[str, Floats]:
            return {key.removeprefix(start): arrays[key] for key in arrays if key.startswith(start)}

        count = int(arrays[f"{prefix}replications"])
        return cls(group(f"{prefix}each."), group(f"{prefix}sums."), count)
