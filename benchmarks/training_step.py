"""Milliseconds per training step of the paper's network, beside eager PyTorch.

python -m benchmarks.training_step
"""

import jax
import numpy as np
import torch

from amsapr import cnn
from benchmarks.measure import best_time, print_table
from benchmarks.torch_network import TorchLearner, at_best

STRENGTH = 0.1


def compare(window, channels, turns):
    config, key, rng = cnn.Config(window=window), jax.random.key(0), np.random.default_rng(0)
    x = rng.normal(size=(24, 2 * config.span, channels)).astype(np.float32)
    is_positive = np.arange(len(x)) % 2 == 0
    state, series = cnn.init(config, key, channels), cnn.stack(config, x, is_positive)
    batch = cnn.draw(config, state, key, series)
    steps, peer = turns * config.update_every, TorchLearner(config, state, STRENGTH)
    peer_series, peer_batch = (
        torch.tensor(np.array(a).transpose(0, 2, 1).copy()) for a in (x, batch.windows)
    )

    # The second step's loss depends on the first's gradient, so this checks all of the work.
    losses = cnn.step(config, cnn.step(config, state, batch, STRENGTH)[0], batch, STRENGTH)[1]
    peer_loss = [peer.step(peer_batch).item() for _ in range(2)][-1]
    np.testing.assert_allclose(losses.cross_entropy + STRENGTH * losses.penalty, peer_loss, 1e-3)

    @jax.jit
    def steps_in_scan(state, batch):
        return jax.lax.scan(lambda s, _: cnn.step(config, s, batch, STRENGTH), state, length=steps)

    @jax.jit
    def turns_in_scan(state, series):
        def turn(state, key):
            return cnn.advance(config, state, key, series, STRENGTH)

        return jax.lax.scan(turn, state, jax.random.split(key, turns))

    work = {
        "as trained: cropping, the step, φ's updates": (
            lambda: [peer.advance(peer_series, is_positive, rng) for _ in range(turns)],
            lambda: jax.block_until_ready(turns_in_scan(state, series)),
        ),
        "the step alone, on one batch": (
            lambda: [peer.step(peer_batch) for _ in range(steps)],
            lambda: jax.block_until_ready(steps_in_scan(state, batch)),
        ),
    }
    for name, (eager, compiled) in work.items():
        seconds = at_best(lambda eager=eager: best_time(eager)), best_time(compiled)
        theirs, mine = 1000 * np.array(seconds) / steps
        yield (
            f"{window:,} × {channels}",
            name,
            f"{theirs:.2f}",
            f"{mine:.2f}",
            f"{theirs / mine:.1f}×",
        )


if __name__ == "__main__":
    rows = [*compare(128, 1, turns=15), *compare(4000, 16, turns=2)]
    print_table(["Input", "Work", "PyTorch, ms", "amsapr, ms", "Faster by"], rows)
