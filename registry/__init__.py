"""Lineage, stamps, diffs and a release gate for training corpora."""
