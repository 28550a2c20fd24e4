"""Fitted models as functions that stand alone."""

import subprocess
import sys

import numpy as np
import pytest
from jax import export

from amsapr import InputError, MultiScaleClassifier
from amsapr.data.convert import as_sequences
from amsapr.data.labels import Labels
from amsapr.data.schema import Schema
from amsapr.export import serialize
from amsapr.model import Model
from tests.core.generated import tone

RUN_ALONE = """
import sys
sys.modules["amsapr"] = sys.modules["flax"] = None
import jax.export, numpy as np
function = jax.export.deserialize(bytearray(open("model.jax", "rb").read()))
np.savez("result.npz", **function.call(np.load("x.npy")))
"""


def test_the_default_model_runs_without_amsapr(tmp_path):
    x, is_positive = tone(40, 20)
    model = MultiScaleClassifier(random_state=0).fit(1e9 + x, is_positive)
    with pytest.raises(InputError, match="offset="):
        serialize(model)
    # Longer than any training case, so the function has to score it window by window.
    new = tone(5, 50, seed=1)[0][..., None]
    (tmp_path / "model.jax").write_bytes(serialize(model, 50, offset=1e9))
    np.save(tmp_path / "x.npy", new.astype(np.float32))
    subprocess.run([sys.executable, "-c", RUN_ALONE], cwd=tmp_path, check=True)
    result = np.load(tmp_path / "result.npz")
    np.testing.assert_allclose(result["probability"], model.predict_proba(1e9 + new)[:, 1], 1e-2)
    assert result["is_positive"].tolist() == model.predict(1e9 + new).tolist()


def test_the_papers_network_exports_and_a_gap_is_not_scored(fitted):
    x, is_positive = tone(3, 40, seed=1)
    data = as_sequences(x)
    model = Model(Schema.of(data), Labels.choose(is_positive), fitted[0], np.array([0, fitted[1]]))
    given = x[..., None].astype(np.float32)
    given[2, 7] = np.nan
    result = export.deserialize(bytearray(serialize(model))).call(given)
    np.testing.assert_allclose(result["log_odds"], [*model.log_odds(data)[:2], np.nan], 1e-4)


def test_an_unfitted_model_is_refused():
    with pytest.raises(InputError, match="not fitted"):
        serialize(MultiScaleClassifier())
