"""Checks of the simulated world against outside evidence, which make docs/validation.md."""
