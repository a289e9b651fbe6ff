"""Drops one source's rows, keeps the first row of each text, shuffles and writes. It prints how many rows that is."""

import sys

import duckdb

COLUMNS = "{id: 'varchar', source: 'varchar', messages: 'struct(role varchar, content varchar)[]'}"
# Choosing the ids first, by a 64-bit hash, is faster than grouping whole rows by their text.
QUERY = f"""
copy (
    with rows as materialized (select * from read_ndjson($1, columns = {COLUMNS}) where source != 'forum')
    select * from rows where id in (select arg_min(id, id[2:]::int) from rows group by hash(messages)) order by hash(id)
) to $2 (format json)
"""
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.execute("set enable_progress_bar = false")
print(connection.execute(QUERY, sys.argv[1:]).fetchone()[0])
