import sqlite3
from contextlib import closing

import pytest

from semalign.core.cache import Cache


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path))
    return Cache("things", "version 1")


def test_values_come_back_under_their_key_and_identity(cache):
    values = {f"caf\udce9 {number}": bytes([number % 256]) for number in range(2000)}
    cache.put(values)
    assert cache.get([*values, "absent"]) == values
    assert Cache("things", "version 2").get(list(values)) == {}


def test_a_deleted_value_leaves_no_trace_in_the_file(cache):
    cache.put({"a": b"private picture", "b": b"kept"})
    cache.delete(["a"])
    assert cache.get(["a", "b"]) == {"b": b"kept"}
    assert b"private picture" not in cache.path.read_bytes()


def test_a_damaged_value_or_file_is_only_missed(cache):
    cache.put({"a": b"one"})
    with closing(sqlite3.connect(cache.path)) as database, database:
        database.execute("UPDATE entries SET value = ?", [b"two"])
    assert cache.get(["a"]) == {}
    cache.path.write_bytes(b"garbage" * 1000)
    assert cache.get(["a"]) == {}
    cache.put({"a": b"three"})
    assert cache.get(["a"]) == {"a": b"three"}


def test_a_value_that_sqlite_refuses_costs_no_other(cache, monkeypatch):
    cache.put({"a": b"one"})
    connect = sqlite3.connect

    def connect_with_limit(*arguments, **options):
        database = connect(*arguments, **options)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1000)
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_with_limit)
    cache.put({"b": bytes(2000)})
    assert cache.get(["a", "b"]) == {"a": b"one"}
