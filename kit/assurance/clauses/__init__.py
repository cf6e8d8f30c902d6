"""The clauses, the acceptance terms and the checks on an import. `table` lists them."""
