"""What the verbs of one command share: its snapshot, the subjects' verified files, evidence, policies and privacy."""
