"""The static site: records in, pages out."""
