"""What the gradient stage, the discrete stage and AMS each add to the rule learner.

python -m benchmarks.rules_ablation [forms] [motifs] [real]
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from amsapr import Rule
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.data.sequences import Sequences
from amsapr.data.units import with_units
from amsapr.learners.rules.entries import Proposer
from amsapr.learners.rules.fitting import fit
from amsapr.learners.rules.proposals import propose
from amsapr.learners.rules.search.symbols.corpus import Corpus
from amsapr.rulenet import Config
from benchmarks.measure import chosen_parts, data_folder, print_table
from benchmarks.symbol_tasks import SUITE
from experiments.rules_synthetic.experiment import FURTHER_FORMS, world_for
from experiments.rules_synthetic.motifs import MOTIFS
from experiments.rules_synthetic.planted import PAPER_FORMS

Learner = Callable[[Sequences, np.ndarray, int], Rule]
Split = tuple[Sequences, np.ndarray, Sequences, np.ndarray]
SEEDS, CASES = 3, 1_000


def network_alone(data: Sequences, is_positive: np.ndarray, seed: int) -> Rule:
    sides = np.stack([is_positive, ~is_positive])
    return propose(Corpus(data.compact()), sides, seed).rule or Rule(())


def searching(proposer: Proposer | None) -> Learner:
    def learner(data: Sequences, is_positive: np.ndarray, seed: int) -> Rule:
        examples = examples_of(with_units(data, is_positive), is_positive)
        return fit(examples, max_size=None, seed=seed, propose=proposer).rule

    return learner


def with_network(**settings: object) -> Learner:
    configure = partial(Config, **settings)
    return searching(lambda *given: propose(*given, configure=configure).conditions)


LEARNERS: dict[str, Learner] = {
    "Gradient stage alone": network_alone,
    "Search alone": searching(None),
    "Both, one scale": with_network(scales=(1,)),
    "Both, AMS (default)": with_network(),
}


def forms() -> Iterator[list[str]]:
    """Runs that recover the planted rule."""
    for name, texts in (("The paper's forms", PAPER_FORMS), ("Further forms", FURTHER_FORMS)):
        found = []
        for planted in map(Rule.parse, texts):
            for seed in range(SEEDS):
                world, rng = world_for(planted), np.random.default_rng(seed)
                data, labels = world.labelled(planted, CASES, rng)
                rules = (learner(data, labels, seed) for learner in LEARNERS.values())
                found.append([world.recovers(rule, planted, rng) for rule in rules])
        yield [name, *(f"{count} of {len(found)}" for count in np.sum(found, axis=0))]


def motifs() -> Iterator[list[str]]:
    for name, motif in MOTIFS.items():
        tasks = (motif.task(3 * CASES, np.random.default_rng(seed)) for seed in range(SEEDS))
        yield _scored(name, [(x[:CASES], y[:CASES], x[CASES:], y[CASES:]) for x, y in tasks])


def real() -> Iterator[list[str]]:
    for name, load in SUITE.items():
        cases, y = load(data_folder())
        x, folds = as_sequences(cases), StratifiedKFold(3, shuffle=True, random_state=0).split(y, y)
        yield _scored(name, [(x[train], y[train], x[test], y[test]) for train, test in folds])


def _scored(name: str, splits: list[Split]) -> list[str]:
    """Each learner's mean balanced accuracy and size."""
    cells = [name]
    for learner in LEARNERS.values():
        results = []
        for seed, (train, labels, test, truth) in enumerate(splits):
            rule = learner(train, labels, seed)
            results.append((balanced_accuracy_score(truth, rule.matches(test)), rule.size))
        cells.append("{:.3f} ({:.0f})".format(*np.mean(results, axis=0)))
    return cells


PARTS = {"forms": forms, "motifs": motifs, "real": real}

if __name__ == "__main__":
    for part in chosen_parts(PARTS):
        print_table(["Task", *LEARNERS], list(part()))
        print()
