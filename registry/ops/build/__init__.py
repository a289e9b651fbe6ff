"""Make a version's files from its parents' rows, as its config says, and stamp them."""
