"""Calls to a chat model. Only `client`, `stream` and `cap` need the `models` extra."""
