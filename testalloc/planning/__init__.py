"""The next shipment from a planner's own results, and a backtest of such plans.

Start with `planner.py`. A plan goes through these steps, and `backtesting` repeats the first three:

1. Read: `records`, `history`, `site_facts`.
2. Learn: `learning`, `outlook`.
3. Share: `bounds`, `sharing`, `yields`.
4. Explain: `plan`, `reasons`, `assumptions`, `findings`.
5. Write: `pages`, `workbook`, `saving`.
"""

from testalloc.planning.backtesting import Backtest, backtest
from testalloc.planning.pages import backtest_page, plan_brief
from testalloc.planning.plan import Plan
from testalloc.planning.planner import Planner, recommend
from testalloc.planning.saving import save_backtest, save_plan
from testalloc.planning.workbook import plan_workbook

__all__ = [
    "Backtest",
    "Plan",
    "Planner",
    "backtest",
    "backtest_page",
    "plan_brief",
    "plan_workbook",
    "recommend",
    "save_backtest",
    "save_plan",
]
