import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from semalign.media import cache, facts


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    for grey in range(4):
        Image.new("L", (8, 8), grey).save(tmp_path / f"{grey}.bmp")
    return [str(tmp_path / f"{grey}.bmp") for grey in range(4)]


def opened(paths):
    steps = []
    cache.facts_of(paths, lambda done, total: steps.append(total))
    return len(steps)


def digest(path):
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.sha256(file.read()).hexdigest()


def test_only_new_and_changed_files_are_opened(paths):
    assert [opened(paths[:3]), opened(paths), opened(paths)] == [3, 1, 0]
    before = os.stat(paths[0])  # noqa: PTH116
    Image.new("L", (8, 8), 99).save(paths[0])
    os.utime(paths[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert opened(paths) == 1
    assert [found.digest for found in cache.facts_of(paths).values()] == list(map(digest, paths))


@pytest.mark.parametrize("changes", [1, facts.ATTEMPTS])
def test_a_file_that_changes_while_it_is_read_gets_no_wrong_digest(paths, monkeypatch, changes):
    greys, perceptual_hash_of = list(range(100, 100 + changes)), facts.perceptual_hash_of

    def change_and_look(picture):
        if greys:
            Image.new("L", (8, 8), greys.pop()).save(paths[0])
        return perceptual_hash_of(picture)

    monkeypatch.setattr(facts, "perceptual_hash_of", change_and_look)
    first, second = (cache.facts_of(paths[:1])[paths[0]] for _ in range(2))
    assert (second.digest, second.perceptual_hash) == (digest(paths[0]), facts.look_at(paths[0]))
    assert first == (
        second if changes == 1 else facts.Facts(fault="keeps changing while it is read")
    )


def test_several_readers_share_the_cache(paths):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(cache.facts_of, ([path] for path in paths)))
    assert opened(paths) == 0


def test_a_damaged_or_unwritable_cache_costs_only_time(paths, monkeypatch):
    expected = cache.facts_of(paths)
    cache.facts_file().write_bytes(b"not a database" * 100)
    assert (cache.facts_of(paths), opened(paths)) == (expected, 0)
    monkeypatch.setenv("SEMALIGN_HOME", paths[0])
    assert cache.facts_of(paths) == expected
