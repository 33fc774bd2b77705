"""Figures in matplotlib, which neither the page nor the terminal needs. `style` is their look."""
