"""What lasts in a project: its settings, sets, runs and recorded evidence, and the files that hold them."""
