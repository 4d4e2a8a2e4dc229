"""Training an SDXL ControlNet as Artist-Inator does, on diffusers and Accelerate."""
