"""Run Covasim with and without extra testing, and save what the comparison needs.

This file runs under the Python of Covasim's own virtual environment, so it imports nothing from
testalloc. Each seed of each epidemic is one JSON file; those already there are not run again.

    python covasim_runs.py FOLDER SEEDS
"""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import covasim as cv
import numpy as np

PEOPLE, DAYS, FIRST_KIT_DAY = 50_000, 120, 30

# Daily chances of a test, with symptoms and without. Routine testing finds about a quarter of
# infections. The kits find about as many again, so that their effect stands out from chance.
ROUTINE = (0.06, 0.0)
KITS = {"screening": (0.04, 0.04), "testing the sick": (0.08, 0.0)}


@dataclass(frozen=True)
class Epidemic:
    """Covasim's settings for one epidemic, and the ways in which kits are used in it."""

    name: str
    beta: float  # the chance of transmission for each contact and day
    infected: int  # on the first day
    uses: tuple[str, ...] = tuple(KITS)
    contacts: str = "random"
    isolation: float = 0.5
    result_delay: int = 2
    lockdown_day: int | None = None  # from which transmission is 40% lower
    set_aside: bool = False  # none of the model's constants was measured on it


EPIDEMICS = (
    Epidemic("Flat epidemic", beta=0.0066, infected=500),
    Epidemic("A wave", beta=0.0088, infected=300),
    Epidemic(
        "A lockdown",
        beta=0.0085,
        infected=200,
        uses=("screening",),
        contacts="hybrid",
        isolation=0.8,
        result_delay=1,
        lockdown_day=60,
        set_aside=True,
    ),
    Epidemic("A slow wave", beta=0.0075, infected=200),
)


class Testing(cv.Intervention):
    """Routine tests, then the kits, with a record of whom the kits found."""

    def __init__(self, result_delay: int) -> None:
        super().__init__()
        self.result_delay, self.kits = result_delay, (0.0, 0.0)
        self.routine_positives, self.kit_positives = np.zeros((2, DAYS), int)
        self.found: list[tuple[int, int]] = []  # (person, day of the test)

    def apply(self, sim: cv.Sim) -> None:
        self.routine_positives[sim.t] = len(self._test(sim, ROUTINE))
        found = self._test(sim, self.kits)
        self.kit_positives[sim.t] = len(found)
        self.found += [(person, sim.t) for person in found]

    def _test(self, sim: cv.Sim, chances: tuple[float, float]) -> np.ndarray:
        # Only the infectious can test positive, so no one else need be drawn.
        infectious = cv.true(sim.people.infectious)
        chance = np.where(sim.people.symptomatic[infectious], *chances)
        return sim.people.test(infectious[cv.binomial_arr(chance)], test_delay=self.result_delay)


def until_kits_start(epidemic: Epidemic, seed: int) -> cv.Sim:
    """The first weeks, which the runs with and without kits share."""
    lockdown = [cv.change_beta(epidemic.lockdown_day, 0.6)] if epidemic.lockdown_day else []
    sim = cv.Sim(
        pop_size=PEOPLE,
        pop_type=epidemic.contacts,
        pop_infected=epidemic.infected,
        n_days=DAYS - 1,
        beta=epidemic.beta,
        use_waning=False,
        rand_seed=seed,
        verbose=0,
        interventions=[Testing(epidemic.result_delay), *lockdown],
    )
    sim.initialize()
    sim["iso_factor"] = dict.fromkeys(sim["iso_factor"], 1 - epidemic.isolation)
    sim.run(until=FIRST_KIT_DAY)
    return sim


def finish(start: cv.Sim, kits: tuple[float, float]) -> dict:
    """Run a copy to the end with these kits."""
    sim = start.copy()
    testing = sim["interventions"][0]
    testing.kits = kits
    sim.run(reset_seed=False)
    return {
        "infections": sim.results["new_infections"].values.tolist(),
        "routine_positives": testing.routine_positives.tolist(),
        "kit_positives": testing.kit_positives.tolist(),
        "generation_days": generation_days(sim),
    } | (about_found_cases(sim, *np.transpose(testing.found)) if testing.found else {})


def generation_days(sim: cv.Sim) -> float:
    """The mean time from infection to infection, for sources infected a month before the end."""
    infected = sim.people.date_exposed
    pairs = [(infected[e["source"]], e["date"]) for e in sim.people.infection_log if e["source"]]
    return float(np.mean([then - first for first, then in pairs if first < DAYS - 30]))


def about_found_cases(sim: cv.Sim, found: np.ndarray, tested: np.ndarray) -> dict:
    """What the kits' cases had left to transmit, and how many routine tests would have found."""
    people, days = sim.people, np.arange(DAYS + 60, dtype=np.int32)  # the last cases end later
    began, recovered, died = (
        people[f"date_{event}"][found] for event in ("infectious", "recovered", "dead")
    )
    ended = np.fmin(recovered, died)
    shape = [np.float32(sim["viral_dist"][key]) for key in ("frac_time", "load_ratio", "high_cap")]
    load = np.array([cv.utils.compute_viral_load(t, began, recovered, died, *shape) for t in days])
    load *= (days[:, None] >= began) & (days[:, None] < ended)
    left = [(load * (days[:, None] >= tested + delay)).sum() / load.sum() for delay in range(8)]
    sick_days = ended - np.maximum(people.date_symptomatic[found], tested + 1)
    anyway = 1 - (1 - ROUTINE[0]) ** np.nan_to_num(sick_days).clip(0)
    return {"left_by_delay": list(map(float, left)), "found_anyway": float(anyway.mean())}


def main(folder: Path, seeds: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(seeds):
        for number, epidemic in enumerate(EPIDEMICS):
            file = folder / f"epidemic-{number}-seed-{seed}.json"
            if not file.exists():
                start = until_kits_start(epidemic, seed)
                run = asdict(epidemic) | {"version": cv.__version__, "people": PEOPLE}
                run["without"] = finish(start, (0.0, 0.0))
                run["with"] = {use: finish(start, KITS[use]) for use in epidemic.uses}
                file.with_suffix(".part").write_text(json.dumps(run))
                file.with_suffix(".part").replace(file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
