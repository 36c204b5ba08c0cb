import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from semalign.core.errors import InputError
from semalign.encoders.workers import Workers


def test_results_keep_their_order_when_a_later_one_finishes_first():
    second_done = threading.Event()

    def work(number):
        assert number > 0 or second_done.wait(30)
        second_done.set()
        return -number

    assert list(Workers(count=2).map(work, range(50), "", batch=1)) == list(range(0, -50, -1))


def test_work_stays_a_few_tasks_ahead_of_its_reader():
    started = []
    for number, _ in enumerate(Workers(count=2).map(started.append, range(2000), "")):
        assert len(started) < number + 100


def test_blas_has_one_thread_inside_a_worker():
    def blas_threads(_):
        # FAISS brings a BLAS on OpenMP, whose limit is each thread's own. No worker calls it.
        pools = [pool for pool in threadpool_info() if pool.get("threading_layer") == "pthreads"]
        return {pool["num_threads"] for pool in pools}

    with threadpool_limits(2):
        before = blas_threads(None)
        assert list(Workers(count=2).map(blas_threads, range(2), "")) == [{1}, {1}]
        assert blas_threads(None) == before


def test_a_lone_item_needs_no_pool_and_no_cluster():
    workers = Workers(scheduler="never looked at")
    assert list(workers.map(lambda _: threading.get_ident(), [0], "")) == [threading.get_ident()]


def test_settings_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("SEMALIGN_WORKERS", " 3 ")
    monkeypatch.setenv("SEMALIGN_SCHEDULER", "")
    assert Workers.from_environment().get_params() == {"count": 3, "scheduler": None}


@pytest.mark.parametrize("count", ["0", "many"])
def test_a_bad_count_names_its_variable(monkeypatch, count):
    monkeypatch.setenv("SEMALIGN_WORKERS", count)
    with pytest.raises(InputError, match=f"SEMALIGN_WORKERS: .*{count}"):
        Workers.from_environment()
