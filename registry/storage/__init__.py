"""Local and remote files, the Hub, hashing, workers and the cache."""
