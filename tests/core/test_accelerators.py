"""What can be known about GPUs and TPUs without one: the lowered programs, and the transfers."""

import re
from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from jax import export

from amsapr import MultiScaleClassifier, cnn, pyramid, rulenet
from amsapr.cli import check
from amsapr.cnn.modules import adapted
from amsapr.learners.multiscale.symbols.network import MotifNetwork
from amsapr.pyramid import batching
from amsapr.pyramid.network import Network
from amsapr.pyramid.params import Stage
from tests.core.generated import OPTIONS, tone
from tests.core.parallel import RULES, rule_batch

KEY = jax.random.key(0)
X, IS_POSITIVE = tone(40)


def lowered(function, *arguments):
    return export.export(jax.jit(function), platforms=["tpu", "cuda"])(*arguments).mlir_module()


def unordered_sums(program):
    """Scatters that add floats, and may add two to one place."""
    scatters = re.findall(r'"stablehlo\.scatter".*?stablehlo\.return', program, re.S)
    adding = [text for text in scatters if re.search(r"stablehlo\.add .*tensor<b?f\d+>", text)]
    return [text for text in adding if "unique_indices = true" not in text]


def rounded_products(program):
    products = re.findall(r"stablehlo\.(?:dot_general|convolution).*", program)
    return [text for text in products if "HIGHEST" not in text]


def test_the_searches_find_what_they_look_for():
    program = lowered(lambda x, i: x.at[i].add(x @ x), np.eye(3, dtype="f4"), np.zeros(3, int))
    assert unordered_sums(program) and rounded_products(program)


@pytest.fixture(scope="module")
def model():
    return MultiScaleClassifier(random_state=0).fit(X, IS_POSITIVE)


def test_the_default_model_is_exact_and_ordered(model):
    variables = adapted(Network(2)).init(KEY, np.zeros((1, 16, 2), "f4"))
    stage = Stage(variables, np.ones(2, "f4"), np.eye(2, dtype="f4"), 16, (1.0, 1.25))
    config, state = pyramid.Config(), pyramid.init(pyramid.Config(), KEY, X, classes=2)
    features = pyramid.features(state.params.bank, X).swapaxes(0, 1)
    batch = pyramid.Batch.of(state.params.head, features, IS_POSITIVE)
    for program in (
        lowered(partial(pyramid.apply, replace(model.params_, stage=stage)), X),
        lowered(lambda batch: pyramid.step(config, state, batch)[1], batch),
    ):
        assert not unordered_sums(program) and not rounded_products(program)


def test_networks_train_in_order_and_predict_exactly():
    config, series = OPTIONS.config, cnn.pack(OPTIONS.config, list(X[..., None]), IS_POSITIVE)
    stage = replace(config, shrink="linear", network=Network(2))
    state, of_stage = (jax.eval_shape(partial(cnn.init, c, KEY, 1)) for c in (config, stage))
    motifs = replace(config, scales=(1,), network=MotifNetwork(2, "dna"))
    of_motifs = jax.eval_shape(partial(cnn.init, motifs, KEY, 7))
    letters = series._replace(values=np.tile(series.values, 7))
    rules, batch = jax.eval_shape(lambda: rulenet.init(RULES, KEY)), rule_batch()
    predicting = lowered(partial(cnn.predict, config), state, series)
    assert not rounded_products(predicting)
    for program in (
        predicting,
        lowered(partial(cnn.advance, config), state, KEY, series),
        lowered(partial(cnn.advance, stage), of_stage, KEY, series),
        lowered(partial(cnn.advance, motifs), of_motifs, KEY, letters),
        lowered(partial(rulenet.step, RULES), rules, batch, KEY),
        lowered(partial(rulenet.predict, RULES), rules, batch.x, batch.real),
    ):
        assert not unordered_sums(program)


def test_a_prediction_moves_its_data_once(model, monkeypatch):
    x, moved = tone(500)[0].astype("f4"), {"device_put": [], "device_get": []}
    expected = model.predict_proba(x)

    def counted(name, move, tree, *where):
        moved[name].append(sum(np.size(leaf) * 4 for leaf in jax.tree.leaves(tree)))
        return move(tree, *where)

    monkeypatch.setattr(batching, "CPU", batching.ACCELERATOR._replace(cases=(32, 256)))
    for name in moved:
        monkeypatch.setattr(jax, name, partial(counted, name, getattr(jax, name)))
    monkeypatch.setattr(
        batching, "together", lambda *work: list(map(*work))
    )  # guards are by thread
    with jax.transfer_guard("disallow"):
        np.testing.assert_allclose(model.predict_proba(x), expected, atol=1e-3)
    (data,) = moved["device_put"]  # the parameters are there already
    assert data < 1.1 * x.nbytes and moved["device_get"] == [512 * 2 * 4]


def test_batches_follow_the_device(monkeypatch):
    assert batching.batch_size(5000, 512) == 32 and batching.batch_size(9, 1024, 300) == 8
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert batching.batch_size(5000, 512) == 1024 and batching.batch_size(9, 512) == 32


def test_the_check_passes_a_sound_device_and_names_each_fault(monkeypatch):
    monkeypatch.setattr(check, "MODELS", {"closed form": {}})
    monkeypatch.setattr(check, "_CASES", 60)
    monkeypatch.setattr(check, "_LENGTH", 64)
    device, trials = check.measure(None, {})
    sound = trials["closed form"]
    assert device.startswith("cpu") and sound.auroc > 0.9 and not check.faults(sound, sound)
    for change, words in [
        ({"of_reference": sound.probabilities + 0.02}, "differ by up to 0.020"),
        ({"of_reference": sound.probabilities * np.nan}, "differ by up to nan"),
        ({"auroc": 0.5}, "AUROC 0.500"),
        ({"again": sound.probabilities + 1e-9}, "one seed differ"),
    ]:
        (fault,) = check.faults(sound._replace(**change), sound)
        assert words in fault
