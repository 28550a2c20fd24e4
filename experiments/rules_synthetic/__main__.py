"""Runs the rule network paper's toy protocol for every form of expression.

python -m experiments.rules_synthetic
"""

from absl import flags

from experiments.common.flags import run

FLAGS = flags.FLAGS


def main(_: list[str]) -> None:
    from experiments.rules_synthetic import experiment

    sizes = {"cases": FLAGS.cases, "seeds": FLAGS.seeds}
    if FLAGS.learner != "network":
        print(experiment.run(FLAGS.rule or experiment.FORMS, flipped=FLAGS.flipped, **sizes))
    if FLAGS.learner != "default":
        rules = FLAGS.rule or experiment.PAPER_FORMS
        print(experiment.run_network(rules, epochs=FLAGS.epochs, **sizes))


if __name__ == "__main__":
    flags.DEFINE_multi_string("rule", [], "A rule to plant, in place of the listed forms.")
    flags.DEFINE_integer("cases", 10_000, "Sequences in a run; a tenth are the test.", 20)
    flags.DEFINE_integer("seeds", 10, "Runs for each rule.", lower_bound=1)
    flags.DEFINE_float("flipped", 0.0, "The share of RuleClassifier's labels to flip.", 0.0, 0.5)
    about = "RuleClassifier, the paper's network with no search after it, or both."
    flags.DEFINE_enum("learner", "both", ["default", "network", "both"], about)
    flags.DEFINE_integer("epochs", 200, "Of the network's training.", lower_bound=1)
    run(main)
