"""What was measured and what happened, as manifests/ stores it."""
