"""Cards, exports and the site, from records to text."""
