"""Findings, and the clauses that test the measurement itself."""
