"""JUnit XML, as evaluations under pytest write it."""
