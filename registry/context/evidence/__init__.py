"""What checks ask for, fetched from one command's context. Each module implements one protocol of `checks.evidence`."""
