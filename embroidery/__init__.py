"""From a design to what a machine sews: artwork, then stitches, then machine files."""
