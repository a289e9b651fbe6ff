"""Counts kept, edited, removed and added rows. Each side is reduced to an id and a 64-bit hash before the join."""

import json
import sys

import duckdb

QUERY = """
with old as (select json ->> 'id' as id, hash(json) as hashed from read_ndjson_objects($1)),
     new as (select json ->> 'id' as id, hash(json) as hashed from read_ndjson_objects($2))
select case when new.id is null then 'removed' when old.id is null then 'added'
            when old.hashed = new.hashed then 'kept' else 'edited' end, count(*)
from old full join new on old.id = new.id group by 1
"""
connection = duckdb.connect(config={"autoinstall_known_extensions": False, "preserve_insertion_order": False})
connection.execute("set enable_progress_bar = false")
print(json.dumps(dict(connection.execute(QUERY, sys.argv[1:]).fetchall())))
