"""The escape task, and what an ideal Bayesian player believes and expects in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from testalloc.audit.names import plain_names
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import (
    InputError,
    require,
    require_between,
    require_choice,
    require_whole,
)

ByColor = float | Mapping[str, float]

MOST_OPTIONS = 10_001  # 0 to 100 in steps of 0.01
LARGEST = 1e9  # of any distance, money or pain
OTHER_COLORS = "*"

_BELIEFS = {"sigma": 1e-9, "prior_mean": -LARGEST, "prior_sd": 0}  # each with its least value
_CELLS_AT_ONCE = 1_000_000  # bounds memory


@dataclass(frozen=True, kw_only=True)
class EscapeTask:
    """A subject picks a flight initiation distance (FID); a predator's attack distance (AD) is
    normal, with a mean for each colour that has to be learnt.

    Args:
        fid_min, fid_max, fid_step: The options.
        margin: The subject escapes if FID ≥ AD + margin.
        money: (FID, money on escaping) points, joined by lines and level beyond the ends.
        pain: The cost of being caught.
        sigma, prior_mean, prior_sd: AD's known spread, and the prior on its mean. Each is a
            number, or a mapping by colour in which "*" stands for the other colours.
        reveal_every: AD is shown after every nth trial of a subject; 0 for never.
        utility: A function of arrays `fid` and `ad` that replaces money and pain.
        utility_draws: Monte Carlo draws for its expectation.

    >>> EscapeTask().rational_choice(mean=50, sd=10).tolist()
    [68.0]
    """

    fid_min: float = 0
    fid_max: float = 100
    fid_step: float = 1
    margin: float = 0
    money: Sequence[tuple[float, float]] = ((0, 1), (100, 0))
    pain: float = 1
    sigma: ByColor = 10
    prior_mean: ByColor = 50
    prior_sd: ByColor = 30
    reveal_every: int = 1
    utility: Callable[[Floats, Floats], ArrayLike] | None = None
    utility_draws: int = 1_000

    def __post_init__(self) -> None:
        for name in ("fid_min", "fid_max", "margin"):
            require_between(name, getattr(self, name), -LARGEST, LARGEST)
        require_between("fid_step", self.fid_step, 1e-9, LARGEST)
        require_whole("The number of FID options", self._option_count, 2, MOST_OPTIONS)
        require_between("pain", self.pain, 0, LARGEST)
        require_whole("reveal_every", self.reveal_every, 0, LARGEST)
        require_whole("utility_draws", self.utility_draws, 1, 100_000)
        require(self.utility is None or callable(self.utility), "utility must be a function.")
        for name, least in _BELIEFS.items():
            for value in self._by_color(name).values():
                require_between(name, value, least, LARGEST)
        self.money_at(0)  # refuses bad points now, not in the middle of an audit

    @cached_property
    def options(self) -> Floats:
        """Every FID on offer, from the lowest."""
        return (self.fid_min + self.fid_step * np.arange(self._option_count, dtype=float)).round(10)

    def positions(self, fid: ArrayLike) -> Counts:
        """Where the option nearest to each FID stands in `options`.

        Args:
            fid: Flight initiation distances.
        """
        steps = (np.clip(fid, self.fid_min, self.options[-1]) - self.fid_min) / self.fid_step
        return np.rint(steps).astype(np.int64)

    def money_at(self, fid: ArrayLike) -> Floats:
        """The money for escaping from these distances.

        Args:
            fid: Flight initiation distances.
        """
        return np.interp(np.asarray(fid, float), *self._money_points)

    def beliefs(self, trials: pd.DataFrame) -> pd.DataFrame:
        """The posterior on each colour's mean, and AD's predictive, before each trial is played.

        The columns returned are mean, posterior_sd and predictive_sd.

        Args:
            trials: Has subject, color and ad, with each subject's rows in the order played.
        """
        sigma, prior_mean, prior_sd = (self.per_trial(name, trials["color"]) for name in _BELIEFS)
        number = trials.groupby("subject").cumcount() + 1
        shown = (number % max(self.reveal_every, 1) == 0) & (self.reveal_every > 0)
        each = pd.DataFrame({"count": shown * 1.0, "total": trials["ad"] * shown})
        seen = each.groupby([trials["subject"], plain_names(trials["color"])]).cumsum() - each
        # The conjugate update, arranged so that a prior with no spread is allowed.
        pull = prior_sd**2 / (sigma**2 + seen["count"] * prior_sd**2)
        mean = prior_mean + pull * (seen["total"] - seen["count"] * prior_mean)
        spreads = {"posterior_sd": sigma * pull**0.5, "predictive_sd": sigma * (1 + pull) ** 0.5}
        return pd.DataFrame({"mean": mean, **spreads})

    def per_trial(self, setting: str, colors: pd.Series) -> Floats:
        """One setting's value in each trial.

        Args:
            setting: "sigma", "prior_mean" or "prior_sd".
            colors: Each trial's colour.
        """
        values, colors = self._by_color(setting), plain_names(colors)
        default = values.pop(OTHER_COLORS, getattr(EscapeTask, setting))
        for color in values:
            require_choice(f"{setting} colour", color, colors.unique().tolist())
        return colors.map(values).astype(float).fillna(default).to_numpy()

    def escape_probability(self, mean: ArrayLike, sd: ArrayLike) -> Floats:
        """Each option's chance of escape, shaped (trials, options).

        Args:
            mean, sd: Of the attack distance, as the player predicts it in each trial.
        """
        return ndtr((self.options - self.margin - _column(mean)) / _column(sd))

    def expected_money(self, mean: ArrayLike, sd: ArrayLike) -> Floats:
        """Each option's expected money, shaped (trials, options).

        Args:
            mean, sd: Of the attack distance, as the player predicts it in each trial.
        """
        return self.escape_probability(mean, sd) * self.money_at(self.options)

    def expected_pain(self, mean: ArrayLike, sd: ArrayLike) -> Floats:
        """Each option's expected pain, shaped (trials, options). As a utility, it is at most 0.

        Args:
            mean, sd: Of the attack distance, as the player predicts it in each trial.
        """
        return self.pain * (self.escape_probability(mean, sd) - 1)

    def utilities(self, mean: ArrayLike, sd: ArrayLike) -> Floats:
        """Each option's expected reward, shaped (trials, options).

        Args:
            mean, sd: Of the attack distance, as the player predicts it in each trial.
        """
        if self.utility:
            return self._monte_carlo(_column(mean), _column(sd))
        return self.escape_probability(mean, sd) * self.stakes(self.options) - self.pain

    def rational_choice(self, mean: ArrayLike, sd: ArrayLike) -> Floats:
        """The FID with the highest expected reward in each trial; the lowest of any that tie.

        Args:
            mean, sd: Of the attack distance, as the player predicts it in each trial.
        """
        return self.options[self.utilities(mean, sd).argmax(axis=1)]

    def stakes(self, fid: ArrayLike) -> Floats:
        """How much better it is to escape than to be caught.

        Args:
            fid: Flight initiation distances.
        """
        return self.money_at(fid) + self.pain

    def reward(self, fid: Floats, ad: Floats) -> Floats:
        """What a trial pays.

        Args:
            fid: The distance at which the subject fled.
            ad: The distance at which the predator attacked.
        """
        if not self.utility:
            return np.where(fid >= ad + self.margin, self.money_at(fid), -self.pain)
        shape = np.broadcast_shapes(fid.shape, ad.shape)
        try:
            rewards = np.broadcast_to(np.asarray(self.utility(fid, ad), float), shape)
        except (TypeError, ValueError) as error:
            raise InputError(
                "utility(fid, ad) must take NumPy arrays and give a number for each pair; use "
                f"np.where in place of if. It failed with: {error}"
            ) from error
        require(np.isfinite(rewards).all(), "utility(fid, ad) gave a value that is not finite.")
        return rewards

    def _monte_carlo(self, mean: Floats, sd: Floats) -> Floats:
        """The expectation of a user's utility, from one draw in each equally likely range of AD.

        Every option and trial uses the same draws, so that noise does not reorder the options.
        """
        count = self.utility_draws
        normal = ndtri((np.arange(count) + np.random.default_rng(0).random(count)) / count)
        totals = np.zeros((len(mean), len(self.options)))
        slices = np.array_split(normal, -(-count * len(self.options) // _CELLS_AT_ONCE))
        for trial, (centre, spread) in enumerate(np.broadcast(mean, sd)):
            for part in slices:
                totals[trial] += self.reward(self.options[:, None], centre + spread * part).sum(1)
        return totals / count

    @property
    def _option_count(self) -> int:
        # The small addition keeps the last option where, say, 0.3 / 0.1 falls just short of 3.
        return int((self.fid_max - self.fid_min) / self.fid_step + 1e-9) + 1

    @cached_property
    def _money_points(self) -> Floats:
        message = "money must be (FID, amount) points, each at a different FID."
        try:
            points = np.array(sorted((fid, amount) for fid, amount in self.money), float).T
        except (TypeError, ValueError):
            raise InputError(message) from None
        require(
            points.size and (abs(points) <= LARGEST).all() and np.diff(points[0]).all(), message
        )
        return points

    def _by_color(self, setting: str) -> dict[str, float]:
        given = getattr(self, setting)
        values = given if isinstance(given, Mapping) else {OTHER_COLORS: given}
        return dict(zip(plain_names(pd.Series(list(values))), values.values(), strict=True))


def _column(values: ArrayLike) -> Floats:
    return np.asarray(values, float).reshape(-1, 1)
