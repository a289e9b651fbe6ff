"""File formats, batches, a row's text, and the sweep, which is the only way to read rows."""
