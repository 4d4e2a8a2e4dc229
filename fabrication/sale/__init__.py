"""Selling before sewing: mock-ups, catalogues, surveys, and the measures of sequins and beads."""
