"""Evidence Kit: committed evaluation runs in, a report site out."""
