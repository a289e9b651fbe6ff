"""Git, processes, snapshots and atomic writes."""
