"""Audits a built site: its links, its structure and its accessibility."""
