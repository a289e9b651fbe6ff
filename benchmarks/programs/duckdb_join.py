"""Counts kept, edited, removed and added rows. Each side is reduced to an id and a 64-bit hash before the join."""

import json
import sys

import duckdb

# Stating the columns is faster than letting DuckDB find them, and than hashing each line's text.
COLUMNS = "{id: 'varchar', source: 'varchar', messages: 'struct(role varchar, content varchar)[]'}"
QUERY = f"""
with old as (select id, hash(source, messages) as hashed from read_ndjson($1, columns = {COLUMNS})),
     new as (select id, hash(source, messages) as hashed from read_ndjson($2, columns = {COLUMNS}))
select case when new.id is null then 'removed' when old.id is null then 'added'
            when old.hashed = new.hashed then 'kept' else 'edited' end, count(*)
from old full join new on old.id = new.id group by 1
"""
connection = duckdb.connect(config={"autoinstall_known_extensions": False, "preserve_insertion_order": False})
connection.execute("set enable_progress_bar = false")
print(json.dumps(dict(connection.execute(QUERY, sys.argv[1:]).fetchall())))
