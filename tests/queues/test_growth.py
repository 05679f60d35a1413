"""The work of a review, in rows that PostgreSQL reads, does not follow the size of the queue."""

import time

import psycopg
import pytest

from tests.support.callers import ANSWERS, QUEUE, Team
from tests.support.servers import ADMIN_TOKEN

ROWS_READ = """
SELECT t.seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid)
FROM pg_stat_user_tables t WHERE relname = 'queue_items'
"""
ADD_ITEMS = """
INSERT INTO queue_items (project_id, queue_id, id, seq, trace_id, status, completed_by, answered_by)
SELECT project_id, id, gen_random_uuid(), n, gen_random_uuid(), CASE WHEN n < 9000 THEN 'completed' ELSE 'pending' END,
       CASE WHEN n < 9000 THEN 'name:earlier' END,
       CASE WHEN n - 9000 < {ahead} THEN ARRAY['name:ada'] ELSE ARRAY[]::text[] END
FROM queues, generate_series(100, 20000) n
"""


@pytest.mark.parametrize("statistics", ["from when it was small", "fresh"])
@pytest.mark.parametrize("reviewers", [1, 2])
def test_next_and_submit_read_a_few_rows_of_a_large_queue(serve, empty_database, statistics, reviewers):
    """Where an item needs two reviewers, this one is 9,000 ahead of the other."""
    server = serve(**empty_database, admin_token=ADMIN_TOKEN)
    with psycopg.connect(empty_database["database_url"], autocommit=True) as database:

        def sql(statement, *values):
            cursor = database.execute(statement, values or None)
            return cursor.description and cursor.fetchall()

        def review(count):
            for _ in range(count):
                item = team.key.get(f"{QUEUE}/next", annotator="ada")["item"]
                team.key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})

        team = Team(server.url, sql)
        team.declare_queue(reviewers_per_item=reviewers)
        team.queue_items(15)
        sql("ALTER TABLE queue_items SET (autovacuum_enabled = false); ANALYZE")
        review(15)
        sql(ADD_ITEMS.format(ahead=9000 * (reviewers - 1)) + ("; ANALYZE" if statistics == "fresh" else ""))
        review(15)
        server.interrupt()  # a connection reports what it has read when it closes
        while sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()") != [(1,)]:
            time.sleep(0.02)
        [(rows_read,)] = sql(ROWS_READ)
    assert 30 < rows_read < 3000
