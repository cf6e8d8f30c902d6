"""The ways of answering a pack."""
