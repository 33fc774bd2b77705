"""Guard rails, a planner's own limits, stock, weights and the previous plan."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import testalloc as ta
from testalloc.places.county import County
from testalloc.planning.bounds import find_bounds

UNGUARDED = ta.Shipping(population_share=0, share_cap=np.inf)


def test_steady_rates_give_the_closed_form_plan(steady, column):
    """At the best plan, 1 + k/T goes as the square of the rate."""
    plan = ta.recommend(steady, 3000, shipping=UNGUARDED)
    north = 5000 * 0.2**2 / (0.2**2 + 0.15**2) - 1000
    assert column(plan) == pytest.approx({"North": north, "East": 3000 - north, "South": 0}, abs=90)
    assert column(plan, "rate") == pytest.approx({"North": 0.2, "East": 0.15, "South": 0.02}, 0.05)
    assert column(plan, "reason")["South"].startswith(
        "None this time: its first 100 kits would find"
    )


def test_a_weeks_shipment_saturates_less(steady, column):
    assert column(ta.recommend(steady, 3000, days=7, shipping=UNGUARDED))["North"] == 3000


def test_by_default_each_site_gets_from_a_quarter_of_its_share_to_five_times_it(ten_sites, column):
    plan = ten_sites.plan(4000, shipping=ta.Shipping(box_size=20))
    assert column(plan) == {"A": 2000, "B": 1200} | dict.fromkeys("CDEFGHIJ", 100)
    assert column(ten_sites.plan(4000, shipping=UNGUARDED))["A"] == 4000
    assert plan.unguarded_without_kits == 9


def test_a_reason_gives_what_a_box_would_find_here_and_elsewhere(ten_sites, column):
    plan = ten_sites.plan(4000, shipping=ta.Shipping(box_size=20))
    rates, reasons = column(plan, "rate"), column(plan, "reason")

    def box(site, after):
        return rates[site] * 7000 * np.diff(np.sqrt(1 + np.array([after, after + 20]) / 7000))[0]

    assert reasons["C"] == (
        f"At its guaranteed share: a further box would find {box('C', 100):.2f} positives, and the "
        f"last box shipped elsewhere finds {box('B', 1180):.2f}."
    )
    assert reasons["A"].startswith("At the cap of 5 times its usual share")
    assert reasons["B"].startswith("Where kits find most")


def test_usual_shares_go_by_four_weeks_of_tests_or_as_many_as_there_are(table, column):
    """A busy week at North counts for under a quarter. West began ten days ago."""
    rows = table({"North": 0.1, "South": 0.1, "West": 0.1}, days=70)
    rows.loc[(rows["site"] == "North") & (rows["date"] > "2021-05-02"), "tests"] = 2400
    rows.loc[rows["site"] == "West", ["tests", "positives"]] = 100, 10
    rows = rows[(rows["site"] != "West") | (rows["date"] > "2021-04-29")]
    usual = column(ta.recommend(rows, 2300), "usual_kits")
    assert usual == {"North": 1200, "South": 1000, "West": 100}


def test_a_site_that_looks_better_than_one_with_more_kits_is_told_why(steady, column):
    plan = ta.recommend(steady, 300, agent=ta.NaiveAgent(), minimum={"North": 100})
    assert column(plan, "reason")["North"].endswith("gives it no more.")
    held = ta.recommend(steady.replace({150: 199}), 120, days=7, previous={"East": 9, "North": 0})
    assert column(held, "reason")["North"].endswith("The difference is within the noise.")


def test_a_whole_guarantee_is_sharing_by_population():
    plan = ta.recommend(None, 10_000, state="Florida", shipping=ta.Shipping(population_share=1))
    exact = 10_000 * plan.table["population"] / plan.table["population"].sum()
    assert (plan.table["kits"] - exact).abs().max() < 1


def test_every_place_gets_a_box_if_there_are_two_for_each():
    planner = ta.Planner(None, state="Florida")
    assert planner.plan(134 * 25, shipping=ta.Shipping(box_size=25)).table["boxes"].min() == 1
    assert planner.plan(133 * 25, shipping=ta.Shipping(box_size=25)).table["boxes"].min() == 0


def test_own_limits_hold_and_the_rest_is_left_over(steady, column):
    plan = ta.recommend(steady, 1010, shipping=ta.Shipping(box_size=25, minimum=110, maximum=600))
    assert (column(plan), plan.left_over) == ({"North": 600, "East": 275, "South": 125}, 10)
    assert column(plan, "reason")["North"].startswith("At your maximum")
    assert column(plan, "reason")["South"].startswith("At your minimum")


def test_own_limits_come_before_the_rails(ten_sites, column):
    kits = column(ten_sites.plan(4000, minimum={"Site J": 3500}, maximum={"Site C": 0}))
    assert (kits["J"], kits["C"], sum(kits.values())) == (3500, 0, 4000)
    others = {f"Site {name}": 10 for name in "BCDEFGHIJ"}
    assert column(ten_sites.plan(4000, maximum=others))["A"] == 3910


def test_capacity_counts_stock_and_what_no_site_can_use_stays_behind(ten_sites, column):
    plan = ten_sites.plan(4000, capacity=50, stock={"Site A": 100}, on_the_road={"Site A": 40})
    assert column(plan) == {"A": 210} | dict.fromkeys("BCDEFGHIJ", 350)
    assert plan.left_over == 640
    assert column(plan, "reason")["A"].endswith("100 kits in stock and 40 kits on the road.")


def test_stock_takes_the_place_of_kits(steady, column):
    planner = ta.Planner(steady)
    whole = column(planner.plan(3000, shipping=UNGUARDED))
    topped_up = column(planner.plan(2000, shipping=UNGUARDED, stock={"North": 1000}))
    assert topped_up == pytest.approx(whole | {"North": whole["North"] - 1000}, abs=1)


def test_stock_counts_against_the_cap(ten_sites, column):
    stock = pd.DataFrame({"county": ["Site A"], "stock": [1500], "on the road": [500]})
    assert column(ten_sites.plan(4000, stock=stock))["A"] == 5 * (4000 + 2000) / 10 - 2000


def test_weights_multiply_the_usual_share_and_the_worth_of_a_positive(steady, column):
    plan = ta.recommend(steady, 1200, days=7, weights={"East": 2, "North": 1, "South": 1})
    assert column(plan) == {"North": 75, "East": 1050, "South": 75}
    assert column(plan, "usual_kits") == {"North": 300, "East": 600, "South": 300}


def test_a_vulnerability_file_gives_weights_around_the_median(tmp_path, column):
    (file := tmp_path / "svi.csv").write_text(
        "STATE,COUNTY,FIPS,RPL_THEME1,RPL_THEMES\n"
        "Delaware,Kent,10001,0.1,1\nDelaware,New Castle,10003,0.9,0\n"
        "Delaware,Sussex,10005,0.5,-999\nOhio,Adams,39001,0.2,0.3\n"
    )
    plan = ta.recommend(None, 900, state="Delaware", weights=file)
    assert column(plan, "weight") == {"Kent": 1.5, "New Castle": 0.5, "Sussex": 1}
    assert "No weight was given for Sussex" in plan.doubts[0]


def test_cdcs_own_vulnerability_file_is_read(real_data, column):
    plan = ta.recommend(None, 9000, state="New York", weights=real_data / "other/svi-2020.csv")
    weights = column(plan, "weight")
    assert max(weights, key=weights.get) == "Bronx"
    assert plan.table["kits"].min() > 0


def test_kits_do_not_move_for_noise(table):
    rows = table({f"Site {n}": 0.08 for n in "ABCDEF"}, 84, 500, np.random.default_rng(0))
    churn = ta.backtest(rows, 420).summary.set_index("policy")["churn"]
    assert churn["plan"] < min(0.1, churn["unguarded"] / 3)


def test_kits_do_move_for_a_real_difference(ten_sites, column):
    backwards = dict(
        zip(map("Site {}".format, "JIHGFEDCBA"), [2000, 1200, *[100] * 8], strict=True)
    )
    plan = ten_sites.plan(4000, previous=backwards)
    assert column(plan) == column(ten_sites.plan(4000))
    assert (plan.churn, column(plan, "change")["A"]) == (0.75, 1900)


def test_a_near_tie_keeps_the_previous_plan_whatever_the_supply(table, column):
    planner = ta.Planner(table({"North": 0.101, "South": 0.1}), days=7)
    previous = {"North": 20, "South": 80}
    assert column(planner.plan(100))["North"] > 80
    assert column(planner.plan(100, previous=previous)) == previous
    assert column(planner.plan(200, previous=previous)) == {"North": 40, "South": 160}
    assert column(planner.plan(100, previous=previous), "reason")["South"].startswith("Kept as")


def test_kits_that_a_new_limit_frees_go_where_they_are_wanted(table, column):
    planner = ta.Planner(table({"North": 0.2, "East": 0.101, "South": 0.1}), days=7)
    plan = planner.plan(120, previous={"North": 80, "East": 10, "South": 30}, maximum={"North": 60})
    assert column(plan) == {"North": 60, "East": 30, "South": 30}


def test_a_fixed_rule_is_not_held_to_the_previous_plan(steady, column):
    plan = ta.recommend(steady, 300, agent=ta.NaiveAgent(), previous={"North": 250, "East": 50})
    assert set(column(plan).values()) == {100}
    assert plan.doubts == ("The previous plan has no row for South.",)


def test_pending_kits_count_or_are_said_to_make_no_difference(table, steady, column):
    """The default agent explores only where it has no routine results to go by."""
    log = table({"North": 0.1, "East": 0.1}, days=3, tests=20)
    exploring = ta.recommend(log, 100, routine=log[:0], pending={"north": 500})
    assert column(exploring)["North"] < 30
    assert not exploring.doubts
    informed = ta.recommend(steady, 100, pending={"north": 500})
    assert column(informed) == column(ta.recommend(steady, 100))
    assert "500 pending kits make no difference" in informed.doubts[0]


@given(st.data())
def test_our_rules_always_leave_a_plan_within_the_planners_own(data):
    def each(strategy):
        return np.array(data.draw(st.lists(strategy, min_size=count, max_size=count)))

    count, size = data.draw(st.integers(1, 8)), data.draw(st.sampled_from([1, 7, 40]))
    sites, usual = [County(f"s{n}") for n in range(count)], each(st.floats(1e-4, 1))
    floor = each(st.sampled_from([0, 0, 1, 9]))
    cap = floor + each(st.sampled_from([0, 3, 1000, 1000]))
    boxes = data.draw(st.integers(floor.sum(), min(cap.sum(), 200)))
    limits = ({s.name: int(n) * size for s, n in zip(sites, b, strict=True)} for b in (floor, cap))
    rails = data.draw(st.floats(0, 1)), data.draw(st.floats(1, 6))
    silent, held = each(st.booleans()), each(st.sampled_from([0, 0, 5000]))
    shipping, room = ta.Shipping(size, *limits, *rails), np.full(count, np.inf)
    bounds = find_bounds(boxes, shipping, sites, usual / usual.sum(), silent, room, held)
    kits = bounds.limits.plan(each(st.sampled_from([0.0, 1.0, 50.0])))
    assert kits.sum() == boxes * size
    assert ((floor * size <= kits) & (kits <= cap * size)).all()


def test_stock_is_read_from_the_first_of_a_workbooks_like_sheets(ten_sites, column, tmp_path):
    with pd.ExcelWriter(file := tmp_path / "stock.xlsx") as workbook:
        for sheet, kits in {"This week": 1500, "Last week": 0}.items():
            stock = pd.DataFrame({"county": ["Site A"], "stock": [kits], "on the road": [500]})
            stock.to_excel(workbook, sheet_name=sheet, index=False)
    assert column(ten_sites.plan(4000, stock=file))["A"] == 5 * (4000 + 2000) / 10 - 2000
