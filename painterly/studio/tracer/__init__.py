"""What runs in the renderer's own process.

That process imports this folder as the top-level package `tracer`, so nothing here may import from above it.
"""
