"""The ways that a supply of kits can arrive, as settings of a simulation."""

import pandas as pd

import testalloc as ta


def daily(kits_a_week: int, dates: pd.DatetimeIndex) -> dict:
    return {"kits_per_day": round(kits_a_week / 7)}


def mondays(kits_a_week: int, dates: pd.DatetimeIndex) -> dict:
    """The week's kits all come on Monday, and are used that day."""
    return {"kits_per_day": [kits_a_week * (date.weekday() == 0) for date in dates]}


def from_stock(kits_a_week: int, dates: pd.DatetimeIndex) -> dict:
    """A weekly shipment in boxes, two days on the road, not all used and not all reported."""
    return {
        "kits_per_day": [kits_a_week * (day % 7 == 0) for day in range(len(dates))],
        "shipping": ta.Shipping(box_size=40, every=7, transit=2),
        "stock": ta.Stock(uptake=0.8, reported=0.7),
    }
