"""The local note reader: a tuned text encoder that runs on the CPU. Start at `reader.load`."""
