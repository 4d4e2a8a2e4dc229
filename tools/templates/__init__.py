"""The one source of every file in workflows/. See docs/development.md."""
