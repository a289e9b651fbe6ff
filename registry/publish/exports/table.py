"""The table of exports."""

# Each is the `write` function of the module of that name in this package.
EXPORTS = ("croissant", "cyclonedx", "intoto", "receipt", "sha256sums")
