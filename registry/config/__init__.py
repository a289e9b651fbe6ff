"""YAML, then Hydra, then JSON Schema, then cattrs."""
