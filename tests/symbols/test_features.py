"""The features of proteins, times and attributes, against plain loops and values worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import amsapr
from amsapr import MultiScaleClassifier
from amsapr.data import proteins
from amsapr.data.convert import as_sequences
from amsapr.errors import InputError, Notice
from amsapr.learners.multiscale.symbols import SymbolBank
from amsapr.learners.multiscale.symbols.measures import Measures
from amsapr.learners.multiscale.symbols.profiles import Profiles

NAN = np.nan


def peptides(seed, cases=60, length=20):
    letters = np.random.default_rng(seed).choice(list(proteins.AMINO_ACIDS), (cases, length))
    return ["".join(row) for row in letters]


def log(seed, cases=240):
    """Positive if large and slow, or else if handled by one office. The symbols say nothing."""
    rng = np.random.default_rng(seed)
    data = as_sequences([["open", *rng.choice(["a", "b"], 3), "close"] for _ in range(cases)])
    hours = rng.exponential(size=(cases, 5)).cumsum(axis=1)
    amount, office = rng.lognormal(9, 1, cases), rng.choice(list("nsewxy"), cases).astype(object)
    y = ((amount > 8000) & (hours[:, -1] - hours[:, 0] > 3.5)) | (office == "n")
    times = np.datetime64("2024-01-01", "s") + (3600 * hours.ravel()).astype("m8[s]")
    return replace(data, times=times, case_attributes={"amount": amount, "office": office}), y


@pytest.fixture(scope="module")
def log_model():
    return MultiScaleClassifier(random_state=0).fit(*log(0))


def test_like_amino_acids_are_the_nearest():
    likeness = proteins.likeness() - np.eye(20)
    letters = proteins.AMINO_ACIDS
    nearest = {a: letters[row.argmax()] for a, row in zip(letters, likeness, strict=True)}
    assert [nearest[a] for a in "KIYL"] == list("RVWI")


def test_only_proteins_are_taken_for_proteins():
    assert proteins.is_protein(as_sequences(peptides(0)))
    assert proteins.is_protein(as_sequences([text.lower() for text in peptides(0)]))
    assert not proteins.is_protein(as_sequences(["ACGTNRY", "ACGT"]))
    assert not proteins.is_protein(as_sequences(["thequickbrownfoxjumpsoverthelazydog"]))


def test_a_profile_is_a_soft_maximum_of_its_matches():
    profiles = Profiles(np.random.default_rng(0).normal(0, 0.3, (3, 4, 20)).astype("f4"))
    texts = ["KLXWA", "", "C", *peptides(1, 2, 1500)]
    for text, found in zip(texts, profiles.features(as_sequences(texts)), strict=True):
        matches = np.zeros((max(len(text), 1), 3))
        for centre, offset in np.ndindex(len(text), 4):
            if 0 <= (step := centre + offset - 2) < len(text) and text[step] != "X":
                matches[centre] += profiles.scores[
                    :, offset, proteins.AMINO_ACIDS.index(text[step])
                ]
        np.testing.assert_allclose(found, np.log(np.exp(2 * matches).mean(axis=0)), atol=1e-4)


def test_every_share_of_a_protein_lands_on_its_steps():
    rng, data = np.random.default_rng(0), as_sequences(peptides(0))
    bank = SymbolBank.fit(data, rng)
    ((_, features),) = bank.features(data[0])
    assert bank.profiles.width == 8
    assert [x.shape[1] for x in features] == list(map(len, bank.names()))
    shares = [rng.random(x.shape[1]) * (x[0] != 0) for x in features]
    assert bank.locate(data[0], shares).sum() == pytest.approx(sum(x.sum() for x in shares), 1e-4)


def test_a_word_belongs_to_its_chain():
    """The same word lies in one chain or the other, so the chains end to end would not tell."""
    rng, y = np.random.default_rng(0), np.arange(160) % 2
    texts = ["".join(rng.choice(list("abcd"), 12)) for _ in y]
    cuts = np.where(y, rng.integers(8, 11, 160), rng.integers(2, 5, 160))
    cases = {"alpha": [], "beta": []}
    for text, cut in zip(texts, cuts, strict=True):
        whole = text[:4] + "wxyz" + text[8:]
        cases["alpha"].append(("a" * 10 + whole[:cut])[-10:])
        cases["beta"].append((whole[cut:] + "a" * 10)[:10])
    data = as_sequences(cases)
    bank = SymbolBank.fit(data, rng)
    one = as_sequences({"alpha": ["wxyz", "", "wx"], "beta": ["", "wxyz", "yz"]})
    in_alpha, in_beta, across = bank.words.features(one)[2] > 0
    assert in_alpha.any() and in_beta.any() and not (in_alpha & in_beta).any()
    assert not across.any()
    model = MultiScaleClassifier(random_state=0).fit(data[:120], y[:120])
    assert model.score(data[120:], y[120:]) == 1
    long = {"beta": ["a" * 10], "alpha": ["abcd" * 20 + "wxyz"]}
    assert model.predict(long) == [1]
    assert 80 <= model.stretch_scores(long)[0].argmax() < 84


def test_measures_read_only_the_steps_of_their_own_case():
    data = replace(
        as_sequences(["abab", "bbX", ""]),
        times=np.array([0.0, 2, 7, 8, 100, 104, 999]),
        step_attributes={"dose": np.array([1.0, 5, 3, NAN, NAN, NAN, 999])},
    )
    running = replace(data, lengths=np.array([4, 2, 0]))  # X is yet to come
    tallies, overall, by_symbol, doses = Measures(False, True, ["a", "b"], {}, {"dose": None})(
        running
    )
    np.testing.assert_equal(tallies[:2], [[4, 2, 2, 0, 1], [2, 0, 2, 0, 1]])
    np.testing.assert_equal(overall, [[8, 1, 5], [4, 4, 4], [NAN] * 3])
    first, since, wait, to_a, to_b = [0, 2], [1, 0], [5, 2], [7, 5], [1, 6]
    np.testing.assert_equal(by_symbol[0], first + since + wait + to_a + to_b)
    np.testing.assert_equal(by_symbol[1], [NAN, 0, NAN, 0, NAN, 4, NAN, NAN, NAN, 4])
    np.testing.assert_equal(doses[:2], [[3, 9, 3, 1, 1, 5, 5, 3, 5], [NAN] * 9])


def test_times_and_attributes_are_learnt_and_saved(log_model, tmp_path):
    data, y = log(1)
    scores = log_model.decision_function(data)
    assert roc_auc_score(y, scores) > 0.93
    amsapr.save(log_model, tmp_path / "model")
    np.testing.assert_array_equal(amsapr.load(tmp_path / "model").decision_function(data), scores)


def test_what_new_data_lacks_is_named_and_counts_as_unknown(log_model):
    data, y = log(1)
    bare = replace(data, times=None, case_attributes={"office": data.case_attributes["office"]})
    with pytest.warns(Notice, match="times and the attributes 'amount'"):
        scores = log_model.decision_function(bare)
    assert 0.65 < roc_auc_score(y, scores) < 0.9


def test_an_attribute_of_another_kind_is_refused(log_model):
    data, _ = log(1)
    office = data.case_attributes["office"]
    with pytest.raises(InputError, match="'amount' held numbers in training"):
        log_model.predict(replace(data, case_attributes={"amount": office, "office": office}))
