"""`init`: an empty workspace, or the demo."""
