"""The search for reworded benchmark texts: a shortlist by shared words, which a model then judges."""
