"""Calls to a chat model. Only `client`, `attempt` and `cap` need the `models` extra."""
