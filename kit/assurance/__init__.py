"""The clauses, which test the measurement itself."""
