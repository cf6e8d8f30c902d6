"""Corpus and runs to facts. Everything that the report claims is decided here."""
