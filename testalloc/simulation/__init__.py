"""The way in from Python: a `Simulation` holds a run's settings, and a `Sweep` several of them."""

from testalloc.simulation.single import Simulation
from testalloc.simulation.sweep import Sweep

__all__ = ["Simulation", "Sweep"]
