"""Rebuild docs/validation.md from the real data in TESTALLOC_DATA. From the project's root:

python -m benchmarks.validation [--cache DIR] [--out FILE]
"""

import argparse
import sys
from pathlib import Path

import pooch

import testalloc as ta
from benchmarks import regions
from report import paper
from testalloc.model.evaluators import feedback

from . import backtests, covasim_check, gittins, replays, saturation

HERE = Path(__file__).parent


def saturation_figures(data: Path, states: dict[str, ta.Panel]) -> dict:
    rounds, surge = saturation.england_by_round(data), saturation.slovakia_by_district(data)
    totals = rounds.groupby("round", sort=False).sum(numeric_only=True)
    panels = states | {
        "New York, all dates": regions.load(regions.NEW_YORK),
        "Wales": regions.load("other/wales-authorities.csv"),
        "Belgium": regions.load("other/belgium-provinces.csv"),
    }
    return {
        "districts": rounds["district"].nunique(),
        "england": saturation.england(rounds, ["round"]),
        "england_within": saturation.england(rounds, ["round", "district"]),
        "positivity": totals["positives"] / totals["tests"],
        "prevalence": totals["positive"] / totals["number_samples"],
        "surge": surge["tests"].sum()[1] / surge["tests"].sum()[0],
        "slovakia": saturation.slovakia_nationally(surge),
        "slovakia_across": saturation.slovakia_across_districts(surge),
        "slovakia_less_trend": saturation.slovakia_nationally(
            surge, trend=saturation.slovakia_by_district(data, "pcr")
        ),
        "weekdays": {name: saturation.weekday_swings(panel) for name, panel in panels.items()},
        "weeks": [
            fit.value for panel in panels.values() for fit in saturation.weekly_swings(panel)
        ],
    }


def replay_figures(data: Path, states: dict[str, ta.Panel]) -> dict:
    counts = replays.greek_counts(data)
    fortnight = ta.EvaAgent(window=7, label="eva(window=7)")
    replayed = {"Greece": replays.greece(counts, [*replays.rivals(), fortnight])}
    for name, panel in states.items():
        replayed[name] = replays.counties(ta.ReplayTestKitEvaluator(panel))
    return {
        "greek": {name: table.sum(axis=None) for name, table in counts.items()},
        "greek_shape": counts["tests"].shape,
        "greece": replays.greece_itself(counts),
        "replayed": replayed,
        "modelled": {
            name: replays.counties(ta.PandasTestKitEvaluator(panel))
            for name, panel in states.items()
        },
        "kits": replays.KITS,
        "gittins": gittins.indices(),
    }


def main(cache: Path, out: Path) -> None:
    data = regions.real_data()
    states = {
        "Florida": regions.load(regions.FLORIDA, **regions.FLORIDA_DAYS),
        "New York": regions.load(regions.NEW_YORK, **regions.YEAR),
    }
    figures = saturation_figures(data, states) | replay_figures(data, states) | backtests.figures()
    figures |= {
        "covasim": covasim_check.comparison(cache),
        "covasim_check": covasim_check,
        "feedback": feedback,
    }
    text, broken = paper.render((HERE / "validation.md.j2").read_text(encoding="utf-8"), figures)
    if broken:
        sys.exit("\n- ".join(["Nothing was written. These claims no longer hold:", *broken]))
    out.write_text(text, encoding="utf-8")
    print(f"Wrote {out}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild docs/validation.md.")
    parser.add_argument(
        "--cache",
        type=Path,
        default=pooch.os_cache("testalloc") / "validation",
        help="where Covasim is installed and its runs are kept",
    )
    parser.add_argument("--out", type=Path, default=HERE.parents[1] / "docs/validation.md")
    main(**vars(parser.parse_args()))
