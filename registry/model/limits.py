"""Every limit on input, set well above real use. Past one, the registry refuses and names it."""

MIB = 1 << 20

CONFIG_BYTES = 1 * MIB
CONFIG_NODES = 10_000
CONFIG_EXPANDED_BYTES = 4 * MIB
# OmegaConf parses every value that holds `${`, slowly.
CONFIG_REFERRING_BYTES = 100_000
CONFIG_DEPTH = 32
CONFIG_FRAGMENTS = 200
ROW_BYTES = 256 * MIB
ROW_DEPTH = 200
DOCUMENT_BYTES = 5 * MIB
CACHE_BYTES = 8192 * MIB
FRONT_MATTER_NODES = 500_000
# Over a document's paragraphs: the length of each, times the `<!` and `<?` in it, from which the parser looks ahead.
DOCUMENT_LOOKAHEAD = 200_000_000
SIGNING_SECONDS = 120
HUB_SECONDS = 30
# Rows and records hold no cycles, so at its usual pace the garbage collector would walk them in vain.
COLLECT_AFTER = 200_000
# A source field with more distinct values than this is recorded by source, and not by value.
SOURCE_VALUES = 2000
REQUEST_BYTES = 16 * MIB
PARQUET_FIELDS = 10_000
LISTED_HITS = 100_000
# A census keeps this many of the commonest values of a facet.
FACET_VALUES = 100
