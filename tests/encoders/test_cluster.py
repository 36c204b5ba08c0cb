import json
import os
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny

from semalign.cli import main
from semalign.core.errors import InputError
from semalign.encoders import cluster
from semalign.encoders.neural import NeuralImageEncoder
from semalign.encoders.workers import Workers
from semalign.media.facts import known_facts


@pytest.fixture(scope="module")
def start_cluster(import_extra):
    """Starts a scheduler and worker processes on the loopback interface."""
    distributed = import_extra("distributed", "cluster")
    return lambda workers: distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def address(start_cluster):
    with start_cluster(2) as local:
        yield local.scheduler_address


def test_a_cluster_gives_the_local_features(
    address, visual_words, pictures, monkeypatch, empty_store
):
    features, sample = visual_words.transform(pictures), visual_words.sift_.sample(pictures)
    empty_store()
    monkeypatch.setenv("SEMALIGN_SCHEDULER", address)
    monkeypatch.chdir(Path(pictures[0]).parent)
    names = [Path(path).name for path in pictures]
    np.testing.assert_array_equal(visual_words.transform(names).values, features.values)
    np.testing.assert_array_equal(visual_words.sift_.sample(names), sample)
    assert len(known_facts(names)) == len(names)


def test_a_workers_error_reaches_the_user(address, visual_words, pictures, monkeypatch):
    monkeypatch.setenv("SEMALIGN_SCHEDULER", address)
    with pytest.raises(InputError, match=r"gone\.png.*on a Dask worker"):
        visual_words.transform([*pictures, "gone.png"])


def test_a_killed_worker_loses_nothing(
    address, visual_words, pictures, tmp_path, monkeypatch, empty_store
):
    killed, this_process = tmp_path / "killed", os.getpid()

    class Fatal(type(visual_words)):
        def _encode_files(self, sources, **options):
            assert os.getpid() != this_process
            if pictures[13] in sources and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super()._encode_files(sources, **options)

    local = visual_words.transform(pictures).values
    empty_store()
    monkeypatch.setenv("SEMALIGN_SCHEDULER", address)
    remote = Fatal.of(visual_words.sift_, visual_words.codebook_).transform(pictures).values
    assert killed.exists()
    np.testing.assert_array_equal(remote, local)


def test_a_paused_worker_is_not_counted_or_waited_for(address):
    from distributed import Client, Status

    def set_status(dask_worker, status):
        dask_worker.memory_manager.memory_pause_fraction = False  # Or it would resume by itself.
        dask_worker.status = status

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        one = list(client.nthreads())[:1]
        results = Workers(scheduler=address).map(abs, range(40), "", batch=1)
        assert next(results) == 0
        client.run(set_status, status=Status.paused, workers=one)
        assert list(results) == list(range(1, 40))
        assert cluster.Cluster(client, abs).threads() == 1
        client.run(set_status, status=Status.running, workers=one)


def test_index_runs_on_a_cluster_that_loses_a_worker(
    address, tiny_model, tmp_path, monkeypatch, capsys, empty_store
):
    from distributed import Client

    paths = [str(picture.path) for picture in tiny.draw_collection(tmp_path / "photos", 32)]
    killed, encoder = tmp_path / "killed", NeuralImageEncoder(model=str(tiny_model))

    def die_at_one_picture():
        def _encode_files(self, sources, usual=NeuralImageEncoder._encode_files, **options):
            if paths[16] in sources and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return usual(self, sources, **options)

        NeuralImageEncoder._encode_files = _encode_files

    local = encoder.transform(paths).values
    empty_store()
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        client.run(die_at_one_picture)
    monkeypatch.setenv("SEMALIGN_SCHEDULER", address)
    monkeypatch.setattr(NeuralImageEncoder, "_network", None)
    main(["index", str(tmp_path / "photos"), "--encoder", str(tiny_model), "--json"])
    assert json.loads(capsys.readouterr().out)["encoded"] == 32
    assert killed.exists()
    np.testing.assert_allclose(encoder.transform(paths).values, local, atol=1e-5)


@pytest.mark.usefixtures("start_cluster")
@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler_is_named(monkeypatch, listens):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"):
            list(Workers(scheduler=address).map(abs, [1, 2], ""))


def test_a_scheduler_without_workers_is_an_error(start_cluster, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.3)
    with start_cluster(0) as empty, pytest.raises(InputError, match="dask worker"):
        list(Workers(scheduler=empty.scheduler_address).map(abs, [1, 2], ""))


def test_a_scheduler_that_stops_midway_is_an_error(start_cluster):
    with start_cluster(1) as local:
        results = Workers(scheduler=local.scheduler_address).map(abs, range(1000), "")
        assert next(results) == 0
    with pytest.raises(InputError, match="stopped"):
        list(results)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"semalign\[cluster\]"):
        list(Workers(scheduler="never looked at").map(abs, [1, 2], ""))
