"""Evidence Kit: committed evaluation runs in, a report site out. The Python interface is `kit.api`."""
