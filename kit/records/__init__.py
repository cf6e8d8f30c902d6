"""Run, answer and fact types, and the files that hold them."""
