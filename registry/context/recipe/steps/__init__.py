"""One module for each kind of step, named as its key in `Step`. Each has a subclass of `BuildStep` as `STEP`."""
