"""Tables of answers or scores, in any container: CSV, TSV, JSON, JSON Lines, workbooks and Parquet."""

from kit.importers.tables.reading import FORMAT

__all__ = ["FORMAT"]
