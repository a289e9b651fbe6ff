"""`stamp`: of a corpus's or a run's files, or of a source on the Hub."""
