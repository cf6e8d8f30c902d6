"""Reads an application from workbooks, CSV files and notes, which are known by their headings."""
