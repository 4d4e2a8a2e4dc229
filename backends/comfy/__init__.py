"""The SDXL interface, and LoRA loading, on ComfyUI."""
