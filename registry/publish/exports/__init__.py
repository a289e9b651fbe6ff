"""A subject in the formats that others ask for."""
