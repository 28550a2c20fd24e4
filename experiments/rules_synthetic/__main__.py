"""Runs the rule network paper's toy protocol for every form of expression.

python -m experiments.rules_synthetic
"""

from absl import flags

from experiments.common.flags import run

FLAGS = flags.FLAGS


def main(_: list[str]) -> None:
    from experiments.rules_synthetic import experiment

    rules = FLAGS.rule or experiment.FORMS
    print(experiment.run(rules, cases=FLAGS.cases, seeds=FLAGS.seeds, flipped=FLAGS.flipped))


if __name__ == "__main__":
    flags.DEFINE_multi_string("rule", [], "A rule to plant, in place of the listed forms.")
    flags.DEFINE_integer("cases", 10_000, "Sequences in a run; a tenth are the test.", 20)
    flags.DEFINE_integer("seeds", 10, "Runs for each rule.", lower_bound=1)
    flags.DEFINE_float("flipped", 0.0, "The share of training labels to flip.", 0.0, 0.5)
    run(main)
