"""A caller's own network, with dropout and batch normalisation."""

import json
from dataclasses import replace

import chex
import flax.linen as nn
import jax
import numpy as np
import pytest
from flax import nnx
from sklearn.metrics import roc_auc_score

from amsapr import InputError, cnn
from amsapr.data.convert import as_sequences
from amsapr.learners.paper import PaperScorer, fit
from tests.core.generated import OPTIONS, tone

KEY = jax.random.key(0)


class WithLinen(nn.Module):
    features: int = 8
    bend: object = nn.relu

    @nn.compact
    def __call__(self, x, train):
        x = cnn.Conv(self.features, 2, 4)(x)
        x = self.bend(nn.BatchNorm(use_running_average=not train, momentum=0.8)(x))
        pooled = nn.Dropout(0.2, deterministic=not train)(x.mean(axis=1))
        return nn.Dense(1)(pooled)[:, 0], x


class WithNnx(nnx.Module):
    def __init__(self, features=8, bend=nnx.relu, seed=0):
        rngs, self.bend = nnx.Rngs(seed), bend
        self.layers = nnx.List([nnx.Linear(8, features, rngs=rngs)])
        self.norm = nnx.BatchNorm(features, momentum=0.8, rngs=rngs)
        self.dropout, self.out = nnx.Dropout(0.2, rngs=rngs), nnx.Linear(features, 2, rngs=rngs)

    def __call__(self, x):
        x = self.bend(self.norm(self.layers[0](x.reshape(len(x), -1, 8))))
        return self.out(self.dropout(x.mean(axis=1))), x


both = pytest.mark.parametrize("kind", [WithLinen, WithNnx])


@both
def test_a_step_drops_out_by_its_key_and_moves_the_statistics(kind):
    config = cnn.Config(window=16, network=kind())
    state, (x, y) = cnn.init(config, KEY, 1), tone(32, 16)
    batch = cnn.Batch(x[..., None] + 5, y)
    (after, first), (_, same), (_, other) = (
        cnn.step(config, state, batch, key=jax.random.key(seed)) for seed in (1, 1, 2)
    )
    assert first.cross_entropy == same.cross_entropy != other.cross_entropy
    for name in state.params:
        pairs = zip(*(jax.tree.leaves(s.params[name]) for s in (state, after)), strict=True)
        assert any((before != now).any() for before, now in pairs)
    assert len(state.params) == 2
    with pytest.raises(Exception, match=r"key|PRNG"):
        cnn.step(config, state, batch)


def test_an_nnx_module_gives_its_own_weights_and_comes_back_trained():
    modules = [WithNnx(seed=seed) for seed in (0, 1)]
    configs = [cnn.Config(window=16, network=module) for module in modules]
    assert configs[0] == configs[1]
    for module, config in zip(modules, configs, strict=True):
        merged = config.network.merged(cnn.init(config, KEY, 1).params)
        chex.assert_trees_all_equal(merged.out.kernel[...], module.out.kernel[...])
        assert merged.dropout.deterministic and not module.dropout.deterministic


@both
def test_it_learns_and_is_restored_only_by_the_same_module(kind):
    (x, y), (new, truth) = tone(30), tone(30, seed=1)
    options = replace(OPTIONS, network=kind(), learning_rate=0.02, steps=100)
    scorer, _ = fit(as_sequences(x), y, 0, options)
    scores = scorer.log_odds(as_sequences(new))
    assert roc_auc_score(truth, scores) > 0.9
    assert np.ptp(scorer.scale_probabilities) > 0
    np.testing.assert_allclose(scorer.log_odds(as_sequences(new[:1])), scores[:1], 1e-5)
    settings, arrays = scorer.dump()
    restored = PaperScorer.restore(json.loads(json.dumps(settings)), arrays, kind())
    np.testing.assert_array_equal(restored.log_odds(as_sequences(new)), scores)
    for network, message in (
        (None, "holds no code"),
        (kind(features=4), "of shape"),
        (kind(bend=nn.tanh), "other outputs"),
    ):
        with pytest.raises(InputError, match=message):
            PaperScorer.restore(settings, arrays, network)


def test_a_wrong_network_is_refused_by_what_is_wrong():
    with pytest.raises(InputError, match="instance"):
        cnn.Config(window=16, network=WithLinen)
    config = cnn.Config(window=16, classes=3, network=WithLinen())
    series = cnn.stack(config, np.zeros((1, 16, 1)))
    with pytest.raises(InputError, match=r"\[batch, 3\]"):
        cnn.predict(config, cnn.init(config, KEY, 1), series)
