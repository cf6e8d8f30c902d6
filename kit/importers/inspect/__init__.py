"""Inspect's logs."""
