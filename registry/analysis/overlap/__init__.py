"""Overlap between the rows of a corpus and the texts of benchmarks."""
