"""`export`: one document in a standard format, or the site."""
