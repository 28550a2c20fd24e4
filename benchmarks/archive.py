"""The default model on the UCR and UEA archive sets, beside published accuracies.

    python -m benchmarks.archive [--archive_seeds N] [--archive_peer]

Each result is kept in `results/archive.jsonl` as it comes, so a stopped run goes on.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from absl import app, flags
from scipy.stats import wilcoxon

from amsapr import MultiScaleClassifier
from benchmarks.measure import data_folder, print_table, resumed, timed

PEERS = {"MiniRocket": "MiniRocketClassifier", "MultiRocket-Hydra": "MultiRocketHydraClassifier"}
SEEDS = flags.DEFINE_integer("archive_seeds", 1, "Seeds for each set.")
PEER = flags.DEFINE_bool("archive_peer", False, "Also run the peers on UCR, for their times.")
RESULTS = flags.DEFINE_string("archive_results", "results/archive.jsonl", "The journal.")


def measure(archive: str, name: str, model: str, seed: int) -> dict[str, float]:
    data = np.load(data_folder() / "archive" / archive / f"{name}.npz")
    train, test = (np.atleast_3d(data[part]) for part in ("X_train", "X_test"))
    if model == "amsapr":
        estimator = MultiScaleClassifier(class_weight=None, random_state=seed)
    else:
        from aeon.classification import convolution_based

        estimator = getattr(convolution_based, PEERS[model])(
            n_jobs=os.cpu_count(), random_state=seed
        )
        train, test = (np.ascontiguousarray(x.swapaxes(1, 2), float) for x in (train, test))
    answers, seconds = timed(lambda: estimator.fit(train, data["y_train"]).predict(test))
    return {"accuracy": float(np.mean(answers == data["y_test"])), "seconds": seconds}


def report(archive: str, results: pd.DataFrame, published: pd.DataFrame) -> None:
    ours = results[results["model"] == "amsapr"]
    table = published.copy()
    table.insert(0, "amsapr", ours.groupby("name")["accuracy"].mean())
    print_table([archive.upper(), *table.columns], table.reset_index().to_numpy().tolist())
    rows = []
    for peer in published:
        lead = (table["amsapr"].round(4) - table[peer]).dropna()
        wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
        rows.append([peer, table[peer].mean(), wins, losses, wilcoxon(lead).pvalue])
    by_seed = ", ".join(f"{x:.4f}" for x in ours.groupby("seed")["accuracy"].mean())
    print(f"\namsapr's mean: {table['amsapr'].mean():.4f}; by seed: {by_seed}\n")
    print_table(["Peer", "Mean", "amsapr wins", "amsapr loses", "Wilcoxon p"], rows)
    seconds = results[results["seed"] == 0].groupby("model")["seconds"].sum()
    print_table(["Seconds, compiling included", *seconds.index], [["Fit and predict", *seconds]])


def main(_: list[str]) -> None:
    for archive in ("ucr", "uea"):
        published = pd.read_csv(data_folder() / "archive" / f"{archive}_published.csv", index_col=0)
        jobs = [
            {"archive": archive, "name": name, "model": model, "seed": seed}
            for seed in range(SEEDS.value)
            for name in published.index
            for model in ["amsapr"] + [*PEERS] * (PEER.value and archive == "ucr" and not seed)
        ]
        report(archive, pd.DataFrame(resumed(Path(RESULTS.value), jobs, measure)), published)


if __name__ == "__main__":
    app.run(main)
