"""EmoLoRA: block analysis, the adapter, losses, training stages and LoRA files."""
