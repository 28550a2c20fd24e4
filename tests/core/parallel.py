"""Both learners on a mesh. Run as `python -m tests.core.parallel PORT INDEX FOLDER`, this is one
of two processes with one device each.
"""

import os
import pickle
import signal
import sys
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
from jax.experimental import multihost_utils

from amsapr import load, rulenet, save, sharding
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.learners.multiscale import stage
from amsapr.training import Encoding, train
from tests.core.generated import OPTIONS, tone

SAVED = Path(__file__).parents[1] / "workflow" / "saved"
RULES = rulenet.Config(length=8, features=3, window=2, scales=(1,), patterns=2, restarts=1)


def rule_batch():
    symbols = np.random.default_rng(0).integers(3, size=(16, 8))
    x = np.eye(3, dtype=np.float32)[symbols]
    return rulenet.Batch(x, np.ones((16, 8), np.float32), symbols[:, -2] == 0)


def train_cnn(mesh, **more):
    """With two devices all the positives are on the first; a variance per device would differ."""
    x, is_positive = tone(30)
    data, options = as_sequences(x), replace(OPTIONS, steps=20, check_every=10, strength=1.0)
    labelled = data, is_positive
    return train(options, Encoding.of(data), labelled, seed=0, mesh=mesh, **more)


def train_stage(**more):
    """The default model's network, whose batch statistics must span the devices too."""
    examples = examples_of(as_sequences(tone(30)[0]), tone(30)[1])
    options = replace(stage.OPTIONS, steps=4, update_every=2, check_every=2, learning_rate=1e-5)
    options = replace(stage.sized_for(options, examples), window=8)
    encoding, labelled = stage.PlacedEncoding(np.zeros(1), np.ones(1)), (examples.data, examples.y)
    return train(options, encoding, labelled, seed=0, **more).state.params


def train_rules(mesh):
    @jax.jit
    def steps(batch):
        key, batch = jax.random.key(0), sharding.split(batch, mesh)
        start = rulenet.init(RULES, key)
        return jax.lax.scan(lambda s, _: rulenet.step(RULES, s, batch, key), start, length=5)

    state, diagnostics = steps(sharding.replicate(rule_batch(), mesh))
    return jax.device_get((state.params, diagnostics.losses))


def save_and_load(folder, index):
    """The processes take turns, so that neither can lean on the other."""
    for turn in "01":
        if turn == index:
            save(load(SAVED / "paper.amsapr"), Path(folder, f"{index}.amsapr"))
            load(Path(folder, f"{index}.amsapr"))
        multihost_utils.sync_global_devices(f"turn {turn}")


def main(port, index, folder):
    """Trains, saves the results, then is killed at the first checkpoint of a second run."""
    address = f"127.0.0.1:{port}"
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_disable_most_optimizations", True)  # compiling is most of the time
    jax.distributed.initialize(
        address,
        num_processes=2,
        process_id=int(index),
        coordinator_bind_address=address,
        cluster_detection_method="deactivate",
    )
    mesh = sharding.mesh()
    results = mesh.size, train_cnn(None), train_rules(mesh), train_stage()
    Path(folder, f"{index}.pickle").write_bytes(pickle.dumps(results))
    save_and_load(folder, index)
    kill = {"on_check": lambda _: os.kill(os.getpid(), signal.SIGKILL)}
    train_cnn(None, checkpoint=Path(folder, "checkpoints"), **kill)


if __name__ == "__main__":
    main(*sys.argv[1:])
