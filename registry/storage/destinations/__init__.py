"""The places that a release can be published to: a folder, S3 and the Hub."""
