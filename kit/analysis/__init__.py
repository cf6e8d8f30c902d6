"""Runs to scores, comparisons and rankings."""
