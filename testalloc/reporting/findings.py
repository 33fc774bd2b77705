"""What a run found, in sentences for a reader who has met none of its policies or scores."""

import re
from collections.abc import Sequence

from testalloc.reporting import glossary, standings, words
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.results import Case, Results

_MOST_NAMED = 3  # policies in one sentence; more are counted


def headline(results: Results, score: str) -> str:
    """Who did best under a score, in a single run or across a sweep.

    Args:
        results: The run or sweep.
        score: The score's label.
    """
    if len(results.cases) > 1:
        return _across_cases(results, score)
    return finding(Scoreboard(results), score)


def finding(board: Scoreboard, score: str) -> str:
    """Who did best in one case and by how much, with ties called ties.

    Args:
        board: The case's figures.
        score: The score's label.
    """
    doubt = " The winner depends on the assumptions." * standings.in_doubt(
        board.results, board.case, score
    )
    return f"For {words.goal(board.case, score)}, {_lead(board, score, board.best(score))}{doubt}"


def example(results: Results) -> Scoreboard:
    """The case whose figures go with the headline: the first its policy won with fewest ties."""
    score = results.lead_score
    top, led = standings.most_wins(results, score)
    wins = [n for n, best in enumerate(led) if top[0] in best]
    clearest = min(wins, key=lambda n: len(led[n]))
    return Scoreboard(results, standings.cases_with(results, score)[clearest])


def in_figures(board: Scoreboard, score: str) -> str:
    """The `finding` of a sweep's `example`, worded to follow the sweep's headline."""
    where = f"one {board.case_noun} ({words.case_name(board.case)})"
    return f"For example, in {where}, {_lead(board, score, board.best(score))}"


def qualifications(board: Scoreboard, score: str) -> list[str]:
    """What must be read with a `finding`: a replay's caps, assumptions, any edge in knowledge."""
    if standings.no_winner(board.case):
        return []
    sentences = [*_caps(board, score), *_certainty(board, score)]
    if rest := standings.best_unaided(board.results, board.case, score):
        lead = _lead(board, score, rest)
        sentences.append(f"Among policies that use only their own kits' results, {lead}")
    return sentences


def explained(results: Results) -> list[str]:
    """The agents that the lead score's headline names, if few enough to explain beside it."""
    named, _ = standings.most_wins(results, results.lead_score)
    if len(results.cases) == 1:
        named += standings.best_unaided(results, results.case, results.lead_score)
    return named if len(named) <= _MOST_NAMED and not standings.no_winner(results.cases[0]) else []


def costs(board: Scoreboard) -> dict[str, list[str]]:
    """For each winner under the lead score, a sentence on every score on which it falls short.

    Args:
        board: The case's figures.
    """
    first, *others = board.scores
    if not others or standings.no_winner(board.case) or len(board.case.contenders) == 1:
        return {}
    return {
        agent: [_cost(board, score, agent) for score in others if agent not in board.best(score)]
        for agent in board.best(first)[:_MOST_NAMED]
    }


def trade_off(board: Scoreboard, other: str) -> str:
    """Whether the lead score and another pull different ways.

    Args:
        board: The case's figures.
        other: The other score's label.
    """
    case = board.case
    first = board.scores[0]
    both = f"both {words.goal(case, first)} and {words.goal(case, other)}"
    if agents := [agent for agent in board.best(first) if agent in board.best(other)]:
        return f"For {both}, no rival clearly beats {names(case, agents)}."
    frontier = [quoted(case, agent) for agent in standings.frontier(case, first, other)]
    return f"No policy is best for {both}. The choice is between {words.joined(frontier)}."


def quoted(case: Case, agent: str) -> str:
    """An agent's title in quotation marks, which set it off in a sentence."""
    return f"“{words.title(case, agent)}”"


def names(case: Case, agents: Sequence[str]) -> str:
    """Some of a case's agents as they are listed in a sentence."""
    return _listed([quoted(case, agent) for agent in agents])


def _listed(titles: list[str]) -> str:
    if len(titles) > _MOST_NAMED:
        titles = [*titles[: _MOST_NAMED - 1], f"{len(titles) - _MOST_NAMED + 1} others"]
    return words.joined(titles)


def _with_unit(case: Case, score: str, value: str) -> str:
    unit = case.scores[score].unit
    return f"{value} ({unit})" if re.search(" (of|in|from) |,", unit) else f"{value} {unit}"


def _lead(board: Scoreboard, score: str, best: Sequence[str]) -> str:
    case, leader = board.case, best[0]
    if standings.no_winner(case):
        ends = sorted((best[0], best[-1]), key=lambda agent: board.row(score, agent)["mean"])
        scored = _with_unit(case, score, " to ".join(board.value(score, end) for end in ends))
        return (
            f"there is no winner: one replication cannot tell a lead from luck. The policies "
            f"scored {scored}."
        )
    ends_text = board.value_range(score, leader) if board.uncertain else ""
    about = "about " * (bool(ends_text) or len(best) > 1)
    amount = about + _with_unit(case, score, board.value(score, leader))
    if ends_text:
        amount += f" (90% range {ends_text})"
    elif modelled := standings.model_range(case, score, leader):
        amount += f" ({words.span(*modelled, words.supported(0, *modelled))} on other assumptions)"
    if board.baseline not in best:
        amount += _over_baseline(board, score, leader)
    amount += "."
    if false := board.details(score).get("false_positives", {}).get(leader):
        amount += f" There were also about {words.rough(false)} false positives."
    if len(case.contenders) == 1:
        return f"{names(case, best)} scored {amount} It had no rival."
    if standings.all_tie(case, best):
        return f"all the policies tied, at {amount}"
    outcome = "did best, with" if len(best) == 1 else "tied for best, at"
    return f"{names(case, best)} {outcome} {amount}"


def _over_baseline(board: Scoreboard, score: str, agent: str) -> str:
    gain = board.row(score, agent)["gain"]
    places = 1 if round(abs(gain), 2) in (0, 1) else 0  # "0% more" and "100% less" would mislead
    shown, ends = board.gain(score, agent, places)
    if not shown.endswith("%") or gain == 0:
        return ""
    size = shown.lstrip("+-") if board.uncertain else f"{abs(gain):.{places}%}"
    text = f", {size} {'more' if gain > 0 else 'less'} than {quoted(board.case, board.baseline)}"
    return f"{text} ({ends})" if board.uncertain and ends else text


def _caps(board: Scoreboard, score: str) -> list[str]:
    """How much of a replay's winner rests on the real planners' choices."""
    found = (board.details(each).get("share_at_cap") for each in board.scores)
    if (shares := next(filter(None, found), None)) is None:
        return []
    leader = board.best(score)[0]
    return [
        f"This is a replay of real tests. {quoted(board.case, leader)} sent "
        f"{words.share(shares[leader])} of its kits where they took every test that was really "
        "run. The higher that share, the more its result owes to the real planners' choices."
    ]


def _certainty(board: Scoreboard, score: str) -> list[str]:
    """Whether the winner holds throughout the assumptions' ranges, and which matters most."""
    if not board.uncertain:
        return []
    case, best, sentences = board.case, board.best(score), []
    if rivals := [agent for agent in case.contenders if agent not in best]:
        who, chance = names(case, best), words.chance(standings.chance(case, score, best))
        if standings.in_doubt(board.results, case, score):
            chances = {agent: board.row(score, agent)["chance_best"] for agent in rivals}
            rival = max(rivals, key=chances.__getitem__)
            sentences.append(
                f"The chance of being best is {chance} for {who}, and "
                f"{words.chance(chances[rival])} for "
                f"{quoted(case, rival)}{_when_ahead(board, score, rival, best[0])}."
            )
        else:
            subject = f"{who} is" if len(best) == 1 else "One of those that tied is"
            sentences.append(f"{subject} best across the assumptions tried (chance {chance}).")
    row = board.row(score, best[0])
    if key := row["matters_most"]:
        sentences.append(f"The assumption that matters most is {glossary.uncertain(case, key)}.")
    if (other := row["matters_most_to_gain"]) not in (key, None):
        sentences.append(f"For the gain, it is {glossary.uncertain(case, other)}.")
    return sentences


def _when_ahead(board: Scoreboard, score: str, rival: str, leader: str) -> str:
    """Which end of which assumption favours a rival, if one clearly does."""
    draws = board.results.by_draw.query("score == @score").set_index(["agent", "draw"])
    gap = board.case.scores[score].sign * (draws.loc[rival, "value"] - draws.loc[leader, "value"])
    assumed = draws.loc[leader, list(board.case.uncertainty)]
    links = assumed.loc[:, assumed.nunique() > 1].corrwith(gap) if gap.nunique() > 1 else gap[:0]
    links = links[links.abs() > 0.5]  # a weaker link explains under a quarter of the gap
    if links.empty:
        return ""
    key = links.abs().idxmax()
    return f", which gains when {words.key_name(key)} is {'high' if links[key] > 0 else 'low'}"


def _cost(board: Scoreboard, score: str, agent: str) -> str:
    case, row, leader = board.case, board.row(score, agent), board.best(score)[0]
    last = max(board.row(score, rival)["rank"] for rival in case.contenders)
    place = "last" if row["rank"] == last else words.ordinal(row["rank"])
    own = _with_unit(case, score, board.value(score, agent))
    return (
        f"{'joint ' * bool(row['tied'])}{place} of {len(case.contenders)} for "
        f"{words.goal(case, score)}: {own}, against {board.value(score, leader)} for "
        f"{quoted(case, leader)}"
    )


def _across_cases(results: Results, score: str) -> str:
    """Whether one agent led throughout a sweep, and if none did, who led most often."""
    cases = standings.cases_with(results, score)
    top, led = standings.most_wins(results, score)
    wins = sum(top[0] in best for best in led)
    who = _listed([quoted(standings.case_of(results, agent), agent) for agent in top])
    total = words.count(len(cases), words.case_noun(results))
    did = "did best" if all(len(b) == 1 for b in led if {*b} & {*top}) else "did best or tied"
    if all(map(standings.no_winner, cases)):
        sentence = "there is no winner: one replication cannot tell a lead from luck."
    elif all(map(standings.all_tie, cases, led)):
        sentence = f"all the policies tied in each of {total}."
    elif wins == len(cases):
        sentence = f"{who} {'tied for best' if top[1:] else did} in each of {total}."
    else:
        often = f"{'each ' * (len(top) > 1)}{did} in {wins:,} of {total}"
        sentence = f"no policy always won: {who} {often}."
    if doubts := [case for case in cases if standings.in_doubt(results, case, score)]:
        where = f"{len(doubts):,} of them" if doubts[1:] else f"one ({words.case_name(doubts[0])})"
        sentence += f" The winner depends on the assumptions in {where}."
    return f"For {words.goal(cases[0], score)}, {sentence}"
