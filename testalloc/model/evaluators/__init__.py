"""Evaluators know the true positive rates, and draw what the kits find."""
