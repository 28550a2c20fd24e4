import subprocess
import sys

import pytest

from amsapr import InputError, Rule
from benchmarks import symbol_tasks
from experiments.rules_real import experiment as real
from experiments.rules_synthetic import experiment as synthetic


def test_the_toy_protocol_counts_recoveries_and_shows_misses():
    report = synthetic.run(
        ["B-D in sequence", "A-B-C-D in sequence"], cases=200, seeds=1, flipped=0
    )
    assert "1 of 1" in report.splitlines()[4] and "0 of 1" in report.splitlines()[5]
    assert "For `A-B-C-D in sequence`, seed 0 learnt" in report
    with pytest.raises(InputError, match="differ under the rule"):
        synthetic.run(["Z in sequence"], cases=200, seeds=1, flipped=0)


def test_the_suite_prints_scores_and_a_rule_that_parses(real_data):
    report = real.run(real_data, ["promoters"], ["rules", "tree", "logistic"], folds=3, seed=0)
    scores = [float(cell.split()[0]) for cell in report.splitlines()[4].split("|")[2:-1]]
    assert len(scores) == 3 and min(scores) > 0.65
    assert Rule.parse(report[report.index("if ") : report.index("- clause")]).size
    with pytest.raises(InputError, match="--tasks"):
        real.run(real_data, ["none"], [], folds=3, seed=0)


def test_a_short_rule_finds_splice_sites(real_data):
    cases, labels = symbol_tasks.splice(real_data, "EI")
    predict, size = real.rules(cases[::2], labels[::2], 0)
    assert (predict(cases[1::2]) == labels[1::2]).mean() > 0.95 and size <= 15


@pytest.mark.parametrize(
    ("name", "flag"), [("rules_synthetic", "--seeds=0"), ("rules_real", "--data_dir=/no/such")]
)
def test_a_bad_flag_gets_one_message(name, flag):
    command = [sys.executable, "-m", f"experiments.{name}", flag]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and flag in done.stderr and "Traceback" not in done.stderr
