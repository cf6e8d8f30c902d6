"""Intervals and tests. Pure mathematics, with no record of ours in it."""
