"""What the stitch network learns from."""
