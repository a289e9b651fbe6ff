"""Markdown to visible sentences and marked blocks. No I/O."""
