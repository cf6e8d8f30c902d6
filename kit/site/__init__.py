"""Facts to pages. Nothing here decides a result."""
