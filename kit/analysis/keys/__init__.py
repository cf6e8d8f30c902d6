"""Tests of the keys and the graders that need only the runs: suspect keys, corrections and fragile grades."""
