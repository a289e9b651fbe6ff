"""The parts of the search for near duplicates, which `analysis.near_duplicates` puts together."""
