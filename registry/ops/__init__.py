"""One module for each verb. A verb with several modes is a package."""
