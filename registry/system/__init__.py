"""Git, the Hub, processes, atomic writes and the cache."""
