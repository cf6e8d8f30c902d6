"""Templates, stylesheet, script and prose of the report site."""
