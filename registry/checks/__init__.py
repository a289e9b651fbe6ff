"""One file a check: `check(subject, evidence)` yields findings."""
