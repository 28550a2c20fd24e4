"""The whole NAB experiment from a cold start, beside PyTorch's time per fit times its 1,056 fits.

python -m benchmarks.nab_experiment [NEW_OUTPUT_FOLDER]
"""

import itertools
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import print_table, timed

FOLDS, STEPS, STRENGTH = 22, 300, 0.1
TURNS_TIMED = 5


def torch_seconds():
    """Training alone, scaled up from 50 steps of each method on each file."""
    import jax
    import numpy as np
    import torch

    from amsapr import cnn
    from benchmarks.torch_network import TorchLearner, at_best
    from experiments.nab.data import load

    def step_seconds(data, adaptive, strength):
        x, rng = np.stack([case.T for case in data]), np.random.default_rng(0)
        series = torch.tensor((x - x.mean()) / x.std(), dtype=torch.float32)
        config = cnn.Config(window=x.shape[2] // 4)
        state = cnn.init(config, jax.random.key(0), 1, adaptive=adaptive)
        peer = TorchLearner(config, state, strength)
        times = [
            timed(lambda: peer.advance(series, data.labels, rng))[1] for _ in range(1 + TURNS_TIMED)
        ]
        return np.mean(times[1:]) / config.update_every

    kinds = list(itertools.product(load().values(), (False, True), (0.0, STRENGTH)))
    return FOLDS * STEPS * at_best(lambda: sum(step_seconds(*kind) for kind in kinds))


def main(folder):
    if Path(folder, "journal.jsonl").exists():
        sys.exit(f"{folder} holds an earlier run, which would be resumed instead of timed")
    flags = ["--methods=baseline,ams,apr,ams_apr", f"--steps={STEPS}", f"--out_dir={folder}"]
    command = [sys.executable, "-m", "experiments.nab", *flags]
    # First, and before any large import, since a child's peak memory starts at its parent's.
    ours = timed(lambda: subprocess.run(command, check=True))[1]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    theirs = torch_seconds()
    row = [f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.1f}×", f"{peak:.2f}"]
    print_table(["PyTorch, s", "amsapr, s", "Faster by", "Peak memory, GB"], [row])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
