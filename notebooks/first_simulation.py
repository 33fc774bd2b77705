"""Four policies share 20,000 kits a week among Florida's counties, with ranges on their gains."""

import testalloc as ta

SOURCE = "synthetic"  # "fdoh" downloads Florida's real tests and positives

if __name__ == "__main__":
    data = ta.load_data(SOURCE, state="Florida", start="2020-09-01", end="2021-02-28")
    agents = [ta.PopulationAgent(), ta.CasesAgent(), ta.ThompsonAgent()]
    results = ta.Simulation(
        data,
        [*agents, ta.ForecastAgent(public_data=True)],
        kits_per_shipment=20_000,
        shipping=ta.Shipping(every=7, transit=2, box_size=40, population_share=0.25, share_cap=5),
        stock=ta.Stock(uptake=0.8, reported=0.7),
        uncertainty={"saturation": (0.25, 0.8)},
        replications=40,
    ).run()
    gains = results.robustness.set_index("agent")[["gain", "gain_low", "gain_high", "chance_best"]]
    print(gains.map("{:.0%}".format))
    print(results.caption)
