"""Graders, statistics, comparisons and cost."""
