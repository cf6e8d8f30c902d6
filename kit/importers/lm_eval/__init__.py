"""lm-evaluation-harness's samples and results."""
