"""A sweep's tables and curves, which set its cases side by side.

`name` says how agents are to be called, as in `tables`.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from testalloc.reporting import drawing, findings, standings, tables, words
from testalloc.reporting.colours import colour_of
from testalloc.reporting.drawing import Cell
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.reporting.tables import Column, Naming, Table
from testalloc.results import Results
from testalloc.results.curves import FURTHER_KITS, SUPPLY_COLUMNS, SUPPLY_KEYS

MOST_LINES = 6  # in one chart; the eye cannot follow more
MOST_COLUMNS = 6  # cases side by side; a longer sweep gives each agent's lowest and highest


def winners(boards: list[Scoreboard], score: str, name: Naming) -> Table:
    """A row for each case: who was best under a score, with what, and by how much.

    Args:
        boards: The cases' figures. Those without the score are passed over.
        score: The score's label.
        name: What to call an agent.
    """
    boards = [board for board in boards if score in board.case.scores]
    first, leaders = boards[0], [(board, board.best(score)[0]) for board in boards]
    gains = [Cell(*b.gain(score, a)) if a != b.baseline else "" for b, a in leaders]
    means = [Cell(b.value(score, a), b.value_range(score, a)) for b, a in leaders]
    further = [
        {h: cells.get(a, "") for h, cells, _ in tables.details(b, score)} for b, a in leaders
    ]
    columns: list[tuple[str, Column]] = [
        (first.case_noun, [words.case_name(board.case) for board in boards]),
        ("winner", [tables.winners(b.case, b.best(score), name) for b in boards]),
        (tables.ranged("best mean", first, means), means),
        ("change", gains),
        *((heading, [row.get(heading, "") for row in further]) for heading in further[0]),
        ("chance best", [_chance(board, score) for board in boards]),
    ]
    title = tables.score_caption(first, score, name, any(gains))
    notes = [tables.note(heading, meaning) for heading, _, meaning in tables.details(first, score)]
    shown = [(heading, cells) for heading, cells in columns if any(cells)]
    return Table(f"The winners: {title}", shown, list(filter(None, notes)))


def _chance(board: Scoreboard, score: str) -> str:
    if not board.uncertain or len(board.best(score)) == len(board.case.contenders):
        return ""
    return words.chance(standings.chance(board.case, score, board.best(score)))


def side_by_side(boards: list[Scoreboard], score: str, name: Naming) -> Table:
    """A row for each agent and a column for each case. The arguments are as in `winners`."""
    boards = [board for board in boards if score in board.case.scores]
    cases = {agent: board.case for board in boards for agent in board.agents(score)}

    def cell(board: Scoreboard, agent: str) -> Cell:
        if agent not in board.case.tallies:
            return Cell("–")
        gain = board.gain(score, agent)[0] if agent != board.baseline else ""
        return Cell(board.value(score, agent), gain)

    columns = [
        ("policy", [Cell(name(case, a), "", colour_of(case, a)) for a, case in cases.items()]),
        *((words.case_name(b.case), [cell(b, agent) for agent in cases]) for b in boards),
    ]
    return Table(tables.score_caption(boards[0], score, name, len(cases) > 1), columns)


def extremes(results: Results, score: str, name: Naming) -> Table:
    """A row for each agent: its mean over all cases, its lowest and highest, and its wins.

    Args:
        results: The sweep.
        score: The score's label.
        name: What to call an agent.
    """
    cases, means = standings.cases_with(results, score), _means(results, score)
    led = standings.most_wins(results, score)[1]
    show = tables.formatter(Scoreboard(results, cases[0]), means.mean())
    agents = [(standings.case_of(results, agent), agent) for agent in means]

    def ends(rows: pd.Series) -> list[Cell]:
        return [
            Cell(show(means[agent][row]), words.case_name(cases[row]))
            for agent, row in rows.items()
        ]

    columns: list[tuple[str, Column]] = [
        ("policy", [Cell(name(case, a), "", colour_of(case, a)) for case, a in agents]),
        ("mean", [show(mean) for mean in means.mean()]),
        ("lowest", ends(means.idxmin())),
        ("highest", ends(means.idxmax())),
    ]
    if not all(map(standings.no_winner, cases)):
        columns.append(("times best", [f"{sum(a in best for best in led):,}" for a in means]))
    total = words.count(len(cases), words.case_noun(results))
    return Table(f"{words.score_title(cases[0], score)} across {total}", columns)


def chart(results: Results, score: str) -> dict[str, Any] | None:
    """The leading agents' lines along the one swept key; None unless its values have an order.

    Args:
        results: The sweep.
        score: The score's label.
    """
    cases, (key, *others) = standings.cases_with(results, score), results.swept
    x = [case.settings[key] for case in cases]
    # Windows are joined by a line only if they are equally long, as a longer one scores more.
    if key == "window":
        x = [case.start for case in cases if len(case.dates) == len(cases[0].dates)]
    ordered = len(set(x)) == len(cases) and (key == "window" or np.asarray(x).dtype.kind in "iuf")
    if others or len(cases) < 3 or not ordered:
        return None
    means = _means(results, score).set_axis(x).sort_index()
    if (
        len(results.agents) > 1 and (means.nunique(axis=1) == 1).all()
    ):  # one line would hide the rest
        return None
    lines = []
    for agent in leading(results, list(means)):
        case = standings.case_of(results, agent)
        lines.append(drawing.Line(words.title(case, agent), means[agent], colour_of(case, agent)))
    label = "first day of the window" if key == "window" else words.key_name(key)
    return drawing.chart(list(means.index), lines, label, words.score_title(cases[0], score))


def leading(results: Results, agents: list[str]) -> list[str]:
    """As many of these agents as one chart can hold: the first ones, and the baseline."""
    others = [agent for agent in agents if agent != results.baseline][: MOST_LINES - 1]
    return [agent for agent in agents if agent in others or agent == results.baseline]


def _means(results: Results, score: str) -> pd.DataFrame:
    """A row for each case that has the score, and a column for each agent, best first."""
    cases = standings.cases_with(results, score)
    means = standings.means(cases, score)
    order = (-cases[0].scores[score].sign * means.mean()).sort_values(kind="stable")
    return means[order.index]


class SupplyCurve:
    """What more kits would find. Where other keys are swept too, they keep their first values.

    Args:
        results: A sweep for which `is_swept` holds.
    """

    def __init__(self, results: Results) -> None:
        first = results.cases[0]
        self._key = next(key for key in results.swept if key in SUPPLY_KEYS)
        fixed = {key: value for key, value in first.settings.items() if key != self._key}
        self._results = results.select(**fixed)
        self._case = replace(first, settings=fixed)
        self._curve = self._results.supply_curve().sort_values("kits", kind="stable")
        best = standings.most_wins(self._results, results.lead_score)[0]
        # The baseline stands in where nothing clearly beats it, as with one replication.
        self._agent = results.baseline if results.baseline in best else best[0]
        some_false = any(info.name == "true-positives" for info in first.scores.values())
        self._found = "true positives" if some_false else "positives"

    @staticmethod
    def is_swept(results: Results) -> bool:
        """Whether a run tries more than one supply."""
        keys = [key for key in results.swept if key in SUPPLY_KEYS]
        return any(len({case.settings[key] for case in results.cases}) > 1 for key in keys)

    def sentence(self) -> str:
        """What further kits find at the first step up in supply, and at the last."""
        curve = self._of(self._agent)
        steps = curve.assign(to=curve[self._key].shift(-1), added=-curve["kits"].diff(-1))
        steps = steps.dropna(subset="per_10000_more")
        who = findings.quoted(standings.case_of(self._results, self._agent), self._agent)
        setting = f" ({words.case_name(self._case)})" * bool(self._case.settings)
        sentences: list[str] = []
        for _, row in pd.concat([steps[:1], steps[1:][-1:]]).iterrows():
            more = self._estimate(*row[SUPPLY_COLUMNS["further"]] * row["added"] / FURTHER_KITS)
            cost = self._estimate(*row[SUPPLY_COLUMNS["cost"]])
            sentences.append(
                f"With {who}{setting}, going" * (not sentences)
                + "Going" * bool(sentences)
                + f" from {self._supply(row[self._key])} to {self._supply(row['to'])} "
                f"{words.key_name(self._key)} takes {words.number(row['added'])} more kits in all "
                f"and finds about {more} more {self._found}"
                + f", at a cost of {cost} each" * bool(cost.text)
                + "."
            )
        if sentences and (price := self._results.price_per_kit):
            sentences.append(
                f"A kit costs {words.exact(price)}; more are worth buying for as long as finding "
                "a case is worth more to you than its cost."
            )
        return " ".join(sentences)

    def table(self, name: Naming) -> Table:
        """The best agent's curve, a row for each supply."""
        curve = self._of(self._agent)
        found = curve[SUPPLY_COLUMNS["found"]].to_numpy()
        more = curve[SUPPLY_COLUMNS["further"]].to_numpy()
        columns: list[tuple[str, Column]] = [
            (
                "supply",
                [f"{self._supply(n)} {words.key_name(self._key)}" for n in curve[self._key]],
            ),
            ("kits in all", [words.number(kits) for kits in curve["kits"]]),
            (self._found, [self._estimate(*row) for row in found]),
            ("next 10,000 kits find", [self._estimate(*row) for row in more]),
        ]
        notes = [
            "What 10,000 more kits find, over the whole period, is measured up to the next supply. "
            "So the last has none."
        ]
        if (price := self._results.price_per_kit) is not None:
            costs = [self._estimate(*row) for row in curve[SUPPLY_COLUMNS["cost"]].to_numpy()]
            columns.append(("cost per further case", costs))
            notes.append(f"Costs are at a price of {words.exact(price)} a kit.")
        who = name(standings.case_of(self._results, self._agent), self._agent)
        caption = tables.captioned(self._case, f"What more kits find with “{who}”")
        return Table(caption, columns, notes)

    def chart(self) -> dict[str, Any]:
        """Positives against kits, for the leading agents."""
        found = self._curve.pivot_table("found", "kits", "agent")
        lines = []
        for agent in leading(self._results, list(found.mean().sort_values().index[::-1])):
            case = standings.case_of(self._results, agent)
            lines.append(
                drawing.Line(words.title(case, agent), found[agent], colour_of(case, agent))
            )
        label = tables.captioned(self._case, f"{words.capital(self._found)} found")
        return drawing.chart(list(found.index), lines, "kits in all", label)

    def _of(self, agent: str) -> pd.DataFrame:
        return self._curve[self._curve["agent"] == agent]

    @staticmethod
    def _supply(setting: Any) -> str:
        """A swept supply, which is a number or the name of a table of them."""
        return setting if isinstance(setting, str) else words.number(setting)

    @staticmethod
    def _estimate(value: float, low: float, high: float) -> Cell:
        places = words.supported(value, low, high)
        return Cell(words.number(value, places), words.span(low, high, places) * bool(low < high))
