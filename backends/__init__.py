"""The SDXL interface on ComfyUI and on diffusers."""
