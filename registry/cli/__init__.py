"""The command line: it parses arguments, calls the workspace, and prints the result."""
