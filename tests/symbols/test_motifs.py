"""The trained motif filters."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import amsapr
from amsapr import MultiScaleClassifier
from amsapr.data import proteins
from amsapr.data.convert import as_sequences
from amsapr.data.labels import examples_of
from amsapr.learners.multiscale import is_worth_training, mixing
from amsapr.learners.multiscale.symbols import network, stage
from amsapr.learners.multiscale.symbols.motifs import Alphabet, Motifs
from amsapr.learners.multiscale.symbols.seeds import seeds

MOTIF, LENGTH = "CCACTAGGTGGC", 48


def other_strand(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


def sites(seed, cases=120):
    """Each positive has the motif on either strand, with one base redrawn. Also where it starts."""
    rng, y = np.random.default_rng(seed), np.arange(cases) % 2
    letters, starts = (
        rng.choice(list("ACGT"), (cases, LENGTH)),
        rng.integers(LENGTH - 12, size=cases),
    )
    for row, start in zip(letters[y == 1], np.flatnonzero(y), strict=True):
        site = list(MOTIF if rng.random() < 0.5 else other_strand(MOTIF))
        site[rng.integers(12)] = rng.choice(list("ACGT"))
        row[starts[start] : starts[start] + 12] = site
        letters[start] = row
    return ["".join(row) for row in letters], y, starts


@pytest.fixture(scope="module")
def trained():
    """Mixed evenly whatever the held-out cases say, so that the motifs count."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "OPTIONS", replace(stage.OPTIONS, steps=200, check_every=100))
        patch.setattr(mixing, "best_share", lambda *_: 0.5)
        return MultiScaleClassifier(train=True, random_state=0).fit(*sites(0)[:2])


def test_the_motifs_alone_have_learnt_both_strands(trained):
    texts, y, _ = sites(1)
    for strand in (texts, list(map(other_strand, texts))):
        assert (
            roc_auc_score(y, trained.model_.scorer.motifs.logits(as_sequences(strand))[:, 1]) > 0.97
        )


def test_they_are_part_of_prediction_the_file_and_the_evidence(trained, tmp_path):
    texts, y, starts = sites(1, 20)
    scorer, scores = trained.model_.scorer, trained.decision_function(texts)
    without = replace(trained.model_, scorer=replace(scorer, motifs=None))
    data = as_sequences(texts)
    added = trained.model_.log_odds(data) - without.log_odds(data)
    np.testing.assert_allclose(added, scorer.motifs.logits(data)[:, 1], atol=1e-4)
    amsapr.save(trained, tmp_path / "model")
    np.testing.assert_array_equal(amsapr.load(tmp_path / "model").decision_function(texts), scores)
    heats = np.array(trained.stretch_scores(texts)) - without.scorer.stretch_scores(data)
    assert np.ptp(heats.sum(axis=(1, 2)) - added) < 1e-3
    peaks = (heats[..., 0].argmax(axis=1) - starts)[y == 1]
    assert ((peaks >= 0) & (peaks < len(MOTIF))).all()


def test_odd_cases_get_finite_scores_and_a_long_one_keeps_its_motif(trained):
    plain = "".join(np.random.default_rng(0).choice(list("ACGT"), 1000))
    texts = ["", "A", "NNNN", plain, plain[:500] + MOTIF + plain[500:]]
    scores = trained.decision_function(texts)
    assert np.isfinite(scores).all() and scores[4] > 0 > scores[3]
    assert all(np.isfinite(heat).all() for heat in trained.stretch_scores(texts))


@pytest.mark.parametrize("letters", ["ACGT", proteins.AMINO_ACIDS, "xyz"])
def test_the_host_scores_a_case_as_the_network_does(letters):
    rng = np.random.default_rng(0)
    data = as_sequences(["".join(rng.choice(list(letters), length)) for length in (60, 31, 3)])
    alphabet = Alphabet.of(data)
    ones = np.ones(len(letters) + 3)
    encode = stage.PaddedEncoding(ones, ones, alphabet=alphabet, window=60).encoder(data)
    x, module = np.stack(list(map(encode, data))), network.MotifNetwork(3, alphabet.kind)
    shapes = jax.eval_shape(module.init, jax.random.key(0), x)["params"]
    params = jax.tree.map(lambda leaf: rng.normal(0, 0.2, leaf.shape).astype("f4"), shapes)
    scores = np.asarray(network.motif_scores(alphabet.kind, params["kernel"], params["by_place"]))
    motifs = Motifs(alphabet, scores, params["head"]["kernel"], params["head"]["bias"])
    expected = jax.jit(module.apply)({"params": params}, x)[0]
    np.testing.assert_allclose(motifs.logits(data), expected, atol=1e-3)


def test_the_first_seed_is_the_planted_motif():
    texts, y, _ = sites(0, 400)
    data = as_sequences(texts)
    (first,) = seeds(examples_of(data, y), Alphabet.of(data), 1, 20)
    consensus = "".join("ACGT"[row.argmax()] if row.max() > 0.4 else "" for row in first)
    assert consensus in (MOTIF, other_strand(MOTIF))


def test_auto_trains_on_hundreds_of_dna_sequences():
    texts, y, _ = sites(0, 300)
    tokens = [text.translate(str.maketrans("ACGT", "wxyz")) for text in texts]
    assert is_worth_training(examples_of(as_sequences(texts), y))
    assert not is_worth_training(examples_of(as_sequences(texts[:100]), y[:100]))
    assert not is_worth_training(examples_of(as_sequences(tokens), y))
    proteins = [text.translate(str.maketrans("ACGT", "LKEF")) for text in texts]
    assert not is_worth_training(examples_of(as_sequences(proteins), y))
