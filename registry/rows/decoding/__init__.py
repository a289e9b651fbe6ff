"""Token shards as rows: one row for each document, with its text under `text`."""
