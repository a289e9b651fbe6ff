"""One module a verb: gather, decide, write."""
