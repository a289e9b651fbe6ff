"""Parse, call the workspace, render."""
