"""Solve, evaluate and simulate, at a cost logarithmic in the horizon."""
