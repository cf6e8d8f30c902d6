"""The flagship task: pre-checking a pay application under PAC-2026."""
