"""Learns rules on real DNA, peptides and logs, beside RIPPER, a small tree and logistic regression.

python -m experiments.rules_real
"""

from absl import flags

from amsapr.errors import InputError
from experiments.common import locations
from experiments.common.flags import run

FLAGS = flags.FLAGS


def main(_: list[str]) -> None:
    folder = locations.find("", FLAGS.data_dir)
    if folder is None:
        raise InputError("no data found; pass --data_dir or set AMSAPR_DATA")
    from experiments.rules_real import experiment

    print(experiment.run(folder, FLAGS.tasks, FLAGS.methods, folds=FLAGS.folds, seed=FLAGS.seed))


if __name__ == "__main__":
    flags.DEFINE_string("data_dir", None, "Holds splice/, promoters/, peptides/, ctcf/ and hdfs/.")
    flags.DEFINE_list("tasks", [], "Only the tasks whose names hold one of these, such as splice.")
    flags.DEFINE_list("methods", [], "Only these of rules, RIPPER, tree and logistic.")
    flags.DEFINE_integer("folds", 5, "Cross-validation folds.", lower_bound=2)
    flags.DEFINE_integer("seed", 0, "Of the splits and the fits.", lower_bound=0)
    run(main)
