"""Turns records into text: cards, reports, diffs, exports and the site."""
