"""Sentences that interpret a figure. The facts choose them, so they cannot outlive the facts."""
