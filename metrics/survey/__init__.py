"""Customers' rankings, read from a spreadsheet and tallied."""
