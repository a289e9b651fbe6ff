"""Frozen records and the rules between them. No I/O."""
