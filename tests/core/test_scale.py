"""Several devices, several processes, and data on disk."""

import pickle
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import chex
import jax
import numpy as np
import pytest

from amsapr import MultiScaleClassifier, cnn, load, sharding
from amsapr.data.sequences import Sequences
from amsapr.training import Encoding, score, train
from amsapr.training.feed import Feed, prefetched
from tests.core.generated import OPTIONS, tone
from tests.core.parallel import SAVED, train_cnn, train_rules, train_stage
from tests.workflow.saved.make import new_cases


@pytest.fixture(scope="module")
def on_one_device():
    mesh = sharding.mesh(jax.devices()[:1])
    return train_cnn(mesh), train_rules(mesh), train_stage(mesh=mesh)


def test_two_devices_match_one(on_one_device):
    mesh = sharding.mesh()
    assert mesh.size == 2
    chex.assert_trees_all_close((train_cnn(None), train_rules(mesh)), on_one_device[:2], atol=1e-4)


def test_each_device_gets_its_share_of_a_batch(on_one_device):
    config, mesh = OPTIONS.config, sharding.mesh()
    series = cnn.pack(config, [np.ones((64, 1))] * 2, [True, False])
    state, series = sharding.replicate((on_one_device[0].state, series), mesh)
    batch = cnn.draw(config, state, jax.random.key(0), series, mesh=mesh)
    assert [shard.data.shape for shard in batch.windows.addressable_shards] == [(16, 16, 1)] * 2


def test_two_processes_match_one_device_save_alone_and_resume(on_one_device, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "tests.core.parallel", str(port)]
    root = Path(__file__).parents[2]
    workers = [subprocess.Popen([*command, index, tmp_path], cwd=root) for index in "01"]
    try:
        endings = [worker.wait(timeout=600) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert -signal.SIGKILL in endings
    for index in "01":
        devices, *results = pickle.loads((tmp_path / f"{index}.pickle").read_bytes())
        assert devices == 2
        chex.assert_trees_all_close(tuple(results), on_one_device, atol=1e-4)
    x, original = new_cases("paper"), load(SAVED / "paper.amsapr")
    for index in "01":
        saved = load(tmp_path / f"{index}.amsapr")
        np.testing.assert_array_equal(saved.predict_proba(x), original.predict_proba(x))
    seen = []
    resumed = train_cnn(None, checkpoint=tmp_path / "checkpoints", on_check=seen.append)
    assert [check.step for check in seen] == [20]
    chex.assert_trees_all_close(resumed, on_one_device[0], atol=1e-4)


@pytest.fixture
def huge(tmp_path):
    """A sparse file of 2³² + 2²⁰ samples, zero but for its last 2²¹."""
    values = np.memmap(tmp_path / "huge.bin", np.int8, "w+", shape=(2**32 + 2**20, 1))
    values[-(2**21) :, 0] = np.random.default_rng(0).integers(-20, 20, 2**21)
    values[2**32 :] += 30
    return values


def test_cases_past_int32_offsets_are_learnt_and_scored(huge):
    starts = 2**32 + 10_000 * np.arange(-10, 10)
    data = Sequences(values=huge, starts=starts, lengths=np.full(20, 10_000))
    encoding, is_positive = Encoding.of(data[::2]), starts >= 2**32
    run = train(OPTIONS, encoding, (data[::2], is_positive[::2]), seed=0)
    scores = score(OPTIONS, encoding, [run.state], data[1::2])[0]
    assert (scores > 0).tolist() == is_positive[1::2].tolist()


def test_stretches_come_from_all_of_one_huge_recording(huge):
    data = Sequences(values=huge, starts=np.array([2**31]), lengths=np.array([2**31 + 2**20]))
    feed = Feed(OPTIONS, Encoding(np.zeros(1), np.ones(1)), data)
    rng = np.random.default_rng(0)
    reached = [feed.sample(np.array([True]), rng).values.max() > 20 for _ in range(1000)]
    # 16 stretches a pool, and 1 in 2,048 lies in the raised end: about 8 are expected.
    assert 0 < sum(reached) < 25
    np.testing.assert_array_equal(feed.rows(0, 2**31 + 5, 3), huge[2**32 + 5 :][:3])


def test_the_next_pool_is_read_while_this_one_is_in_use():
    made = [threading.Event() for _ in range(3)]
    pools = prefetched(lambda i: made[i].set() or i, range(3))
    assert next(pools) == 0 and made[1].wait(60) and not made[2].is_set()
    assert list(pools) == [1, 2]


def test_the_default_model_on_two_devices_matches_one(monkeypatch):
    x, is_positive = tone(64)

    def scores():
        return MultiScaleClassifier(random_state=0).fit(x, is_positive).decision_function(x)

    on_two, first = scores(), jax.local_devices()[:1]
    monkeypatch.setattr(jax, "local_devices", lambda: first)
    np.testing.assert_allclose(scores(), on_two, atol=1e-3)
