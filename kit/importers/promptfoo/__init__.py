"""promptfoo's output."""
