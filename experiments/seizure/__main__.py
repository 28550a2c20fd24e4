"""Compares a plain CNN, AMS, APR, both, and the default model on EEG.

python -m experiments.seizure --data_dir=seizure-prediction
python -m experiments.seizure --dataset=bonn
"""

import sys
from pathlib import Path

from absl import flags

from amsapr.errors import InputError
from experiments.common import locations, settings
from experiments.common.flags import run

FLAGS = flags.FLAGS
# Bonn's clips have 4,097 samples, so its window is a quarter of one, as on NAB.
WINDOWS = {"kaggle": 4000, "bonn": 1024}
SOURCES = {
    "kaggle": "Get it from https://www.kaggle.com/c/seizure-prediction (about 100 GB, behind a "
    "login), or try --dataset=bonn",
    "bonn": "Get sets A to D of Andrzejak et al. 2001, the files Z001.txt to F100.txt",
}


def main(_: list[str]) -> None:
    from experiments.seizure import bonn, experiment, kaggle

    options = settings.options(window=FLAGS.window or WINDOWS[FLAGS.dataset], pool_mb=FLAGS.pool_mb)
    methods, strengths = settings.methods(), sorted(set(settings.numbers("strengths", float)))
    if not strengths or not all(0 <= strength < float("inf") for strength in strengths):
        raise InputError(f"--strengths takes finite numbers from 0, got {FLAGS.strengths}")
    folder, out = locations.find(FLAGS.dataset, FLAGS.data_dir), Path(FLAGS.out_dir)
    if folder is None:
        raise InputError(
            f"no data found. {SOURCES[FLAGS.dataset]}; name its folder with --data_dir"
        )
    settings.start_jax()
    if FLAGS.dataset == "bonn":
        tasks = bonn.load(folder, FLAGS.subjects)
    else:
        cache = Path(FLAGS.cache_dir or out / "cache")
        tasks = [kaggle.load(path, cache) for path in kaggle.subjects(folder, FLAGS.subjects)]
    protocol = {"strengths": strengths, "folds": FLAGS.folds, "seed": FLAGS.seed}
    print(experiment.run(tasks, methods, options, out, **protocol))
    print(f"Every fold's results, the figures and the submissions are in {out}", file=sys.stderr)


if __name__ == "__main__":
    settings.define("seizure", folds=3, steps=2000)
    flags.DEFINE_enum("dataset", "kaggle", list(WINDOWS), "The layout of the data.")
    flags.DEFINE_list("subjects", [], "Only these, such as Dog_1,Patient_2.")
    flags.DEFINE_list("strengths", "0.01,0.1,1", "The grid of λ, the weight of APR.")
    flags.DEFINE_integer("window", None, "Default: 4000 for kaggle, 1024 for bonn.", lower_bound=1)
    flags.DEFINE_float("pool_mb", 128, "Megabytes of a subject in memory at a time.")
    flags.DEFINE_string("cache_dir", None, "For the converted clips. Default: OUT_DIR/cache.")
    run(main)
