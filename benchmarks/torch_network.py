"""The paper's network, loss and training loop in eager PyTorch, as the peer to time against."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class TorchLearner(nn.Module):
    """Starts from the weights of a `cnn.State`. Windows are `[batch, channels, time]`."""

    def __init__(self, config, state, strength):
        super().__init__()
        self.config, self.strength = config, strength
        layers = state.params["params"]
        self.convs = nn.ModuleList(_conv(layers[f"Conv_{i}"]) for i in range(3))
        self.hidden, self.output = _dense(layers["Dense_0"]), _dense(layers["Dense_1"])
        self.optimizer = torch.optim.Adam(self.parameters(), 1e-3)
        self.phi = torch.tensor(np.array(state.phi), requires_grad=True)
        self.phi_optimizer = torch.optim.SGD([self.phi], 1.0)
        self.half = config.batch_size // 2
        self.labels = (torch.arange(config.batch_size) < self.half).float()

    def forward(self, x):
        for conv in self.convs:
            if missing := -x.shape[2] % conv.stride[0]:
                x = functional.pad(x, (0, missing))
            x = functional.relu(conv(x)[:, :, 1:])
        return self.output(functional.relu(self.hidden(x.transpose(1, 2).flatten(1))))[:, 0], x

    def loss(self, windows):
        logits, activations = self(windows)
        cross_entropy = functional.binary_cross_entropy_with_logits(logits, self.labels)
        if not self.strength:
            return cross_entropy
        positives = activations[: self.half]
        grams = positives @ positives.transpose(1, 2) / positives.shape[2]
        return cross_entropy + self.strength * grams.var(dim=0, correction=0).mean()

    def step(self, windows):
        self.optimizer.zero_grad()
        loss = self.loss(windows)
        loss.backward()
        self.optimizer.step()
        return loss

    def advance(self, series, is_positive, rng):
        """As `cnn.advance`, on `[cases, channels, time]`."""
        config, scales = self.config, np.array(self.config.scales)
        chances = self._chances().detach().double().numpy()
        for _ in range(config.update_every):
            drawn = rng.choice(scales, config.batch_size, p=chances / chances.sum())
            self.step(self._crops(series, self._cases(is_positive, rng), drawn, rng))
        if np.count_nonzero(chances) > 1:
            cases = self._cases(is_positive, rng)
            with torch.no_grad():
                batches = (self._crops(series, cases, np.full_like(cases, s), rng) for s in scales)
                losses = torch.stack([self.loss(windows) for windows in batches])
            self.phi_optimizer.zero_grad()
            (self._chances() @ losses).backward()
            self.phi_optimizer.step()

    def _chances(self):
        return torch.softmax(self.phi / self.config.temperature, 0)

    def _cases(self, is_positive, rng):
        sides = (np.flatnonzero(is_positive), np.flatnonzero(~is_positive))
        return np.concatenate([rng.choice(side, self.half) for side in sides])

    def _crops(self, series, cases, scales, rng):
        spans = self.config.window * scales
        starts = rng.integers(series.shape[2] - spans + 1)
        places = zip(*(a.tolist() for a in (cases, starts, starts + spans, scales)), strict=True)
        return torch.stack([series[case, :, start:stop:by] for case, start, stop, by in places])


def at_best(seconds):
    """The less of `seconds()` on one thread and on all: one can be several times quicker."""
    default, times = torch.get_num_threads(), []
    for threads in (1, default):
        torch.set_num_threads(threads)
        times.append(seconds())
    return min(times)


def _conv(weights):
    width, inputs, outputs = weights["kernel"].shape
    return _filled(
        nn.Conv1d(inputs, outputs, width, stride=width // 2, padding=width // 2), weights
    )


def _dense(weights):
    return _filled(nn.Linear(*weights["kernel"].shape), weights)


def _filled(layer, weights):
    layer.weight.data = torch.tensor(np.array(weights["kernel"]).T.copy())
    layer.bias.data = torch.tensor(np.array(weights["bias"]))
    return layer
