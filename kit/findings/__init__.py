"""Findings, the engine that runs rules, and the order of a review."""
