"""Bundled forms, and the answers that they and the exports ask of a person."""
