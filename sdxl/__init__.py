"""SDXL as the methods see it: blocks, noise schedule, UNet and back-end interface."""
