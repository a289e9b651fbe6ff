"""Consumers of rows: the census, diffs, claims and overlap with benchmarks."""
