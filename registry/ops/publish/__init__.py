"""Copy a release to where its readers get it."""
