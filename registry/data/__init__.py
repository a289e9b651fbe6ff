"""Files, formats, the row index, diffs and scans."""
