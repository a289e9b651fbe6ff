"""Licences as duties, and whether one allows a release under another."""
