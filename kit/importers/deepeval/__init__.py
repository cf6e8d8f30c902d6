"""DeepEval's test runs."""
