"""What a run measured, as DataFrames, and saving it."""

from testalloc.results.about import AgentInfo, ScoreInfo
from testalloc.results.case import Case
from testalloc.results.run import Results

__all__ = ["AgentInfo", "Case", "Results", "ScoreInfo"]
