"""The conditions that set an application's printed figures against each other."""
