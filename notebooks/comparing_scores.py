"""One run over Florida's counties, and the winner under each of four scores."""

import testalloc as ta

SOURCE = "synthetic"  # "fdoh" downloads Florida's real tests and positives

if __name__ == "__main__":
    data = ta.load_data(SOURCE, state="Florida", start="2020-09-01", end="2020-12-31")
    agents = [ta.NaiveAgent(), ta.PopulationAgent(), ta.ThompsonAgent(), ta.ForecastAgent()]
    scores = [ta.LinearScore(positive=10, negative=1), ta.EstimationErrorScore()]
    scores += [ta.DetectionDelayScore(), ta.EquityScore()]
    results = ta.Simulation(data, agents, scores, kits_per_day=2000, replications=20).run()
    print(results.ranks().pivot(index="agent", columns="score", values="rank"))
    print(results.winners().to_string(index=False))
    print(results.caption)
