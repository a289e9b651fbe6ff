"""Reading configs: YAML is parsed, composed by Hydra, checked against a JSON Schema, and made into records."""
