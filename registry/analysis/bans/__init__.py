"""Makes bans, and finds the rows that they ban from their hashes alone."""
