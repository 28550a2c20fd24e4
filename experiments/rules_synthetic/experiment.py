"""Plants each rule in fresh data for each seed, and counts the runs that find it."""

import time
from collections.abc import Sequence

import numpy as np
import pandas as pd

from amsapr import Rule, RuleClassifier
from amsapr.errors import InputError
from amsapr.progress import counted
from experiments.common.tables import markdown
from experiments.rules_synthetic.planted import PAPER_FORMS, World

FURTHER_FORMS = (
    "[A,B]-C at position 3",
    "not A-B in sequence and F at t",
    "count of A in sequence ≥ 4",
    "A-B followed later by C-D in sequence",
    "A-B-C-D-E with at most 1 mismatch in sequence",
    "A-A-C-G on either strand in sequence",
    "A-*{15}-B in sequence",
)
FORMS = (*PAPER_FORMS, *FURTHER_FORMS)


def run(texts: Sequence[str], *, cases: int, seeds: int, flipped: float) -> str:
    """The report: a row for each rule, then every learnt rule that differs from the planted one."""
    rows, misses = {}, []
    for text, planted in counted("rules", [(text, Rule.parse(text)) for text in texts]):
        runs = [trial(planted, cases, seed, flipped) for seed in range(seeds)]
        learnt, recovered, accuracies, seconds = zip(*runs, strict=True)
        rows[f"`{text}`"] = {
            "Recovered": f"{sum(recovered)} of {seeds}",
            "Lowest test accuracy": min(accuracies),
            "Median seconds": f"{np.median(seconds):.1f}",
        }
        misses += [
            f"For `{text}`, seed {seed} learnt:\n{learnt[seed]}\n"
            for seed in range(seeds)
            if not recovered[seed]
        ]
    return "\n".join([markdown("Planted rules", pd.DataFrame(rows).T), *misses])


def trial(planted: Rule, cases: int, seed: int, flipped: float) -> tuple[Rule, bool, float, float]:
    """The learnt rule, whether it is the planted one, its test accuracy and the fit's seconds.

    The paper splits 80/10/10. The learner sets aside its own validation cases, so it gets 90%.
    """
    world, rng = world_for(planted), np.random.default_rng(seed)
    train, labels = world.labelled(planted, cases - cases // 10, rng, flipped)
    if len(set(labels)) == 1:
        raise InputError(f"no two strings drawn from {world} differ under the rule: {planted}")
    start = time.perf_counter()
    model = RuleClassifier(random_state=seed).fit(train, labels)
    seconds = time.perf_counter() - start
    accuracy = model.score(*world.labelled(planted, cases // 10, rng))
    return model.rule_, world.recovers(model.rule_, planted, rng), accuracy, seconds


def run_network(texts: Sequence[str], *, cases: int, seeds: int, epochs: int) -> str:
    """The same for the paper's network alone, with the rule of each form's first run."""
    rows, printed = {}, []
    for text, planted in counted("rules", [(text, Rule.parse(text)) for text in texts]):
        runs = [network_trial(planted, cases, seed, epochs) for seed in range(seeds)]
        learnt, *flags = zip(*runs, strict=True)
        columns = ("100% test accuracy", "Rule equals network", "Recovered")
        counts = (f"{sum(flag)} of {seeds}" for flag in flags)
        rows[f"`{text}`"] = dict(zip(columns, counts, strict=True))
        printed.append(f"For `{text}`, seed 0 learnt:\n{learnt[0]}\n")
    return "\n".join([markdown("The network alone", pd.DataFrame(rows).T), *printed])


def network_trial(
    planted: Rule, cases: int, seed: int, epochs: int
) -> tuple[Rule, bool, bool, bool]:
    """The rule; whether the network makes no test error, equals it, and it is the planted one."""
    from amsapr.learners.rules import paper

    world, rng = world_for(planted), np.random.default_rng(seed)
    sizes = (cases - 2 * (cases // 10), cases // 10, cases // 10)
    train, validation, (test, truth) = (world.labelled(planted, size, rng) for size in sizes)
    network = paper.train(train, validation, length=world.longest, epochs=epochs, seed=seed)
    rule, probes = Rule.parse(str(network.rule)), world.draw(cases, rng)
    is_right = np.array_equal(network.predict(test), truth)
    is_equal = np.array_equal(network.predict(probes), rule.matches(probes))
    return rule, is_right, is_equal, world.recovers(rule, planted, rng)


def world_for(planted: Rule) -> World:
    return World("ACGT") if "either strand" in str(planted) else World()
