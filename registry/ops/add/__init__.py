"""`add`: from files, or from a list of their hashes, to a described version."""
