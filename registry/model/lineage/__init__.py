"""The graph of corpora, runs and sources, and what flows down it."""
