"""Banks of filters that are useful before any label is seen. Each is `[WIDTH, FILTERS]`."""

import numpy as np

WIDTH = 9
FILTERS = 16
_TIME = np.arange(WIDTH)[:, None] - WIDTH // 2


def plain(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The sample, its local mean, two differences, then random filters; some see the level."""
    bank = _zero_mean(rng.normal(size=(WIDTH, FILTERS)))
    here, ahead, around = _TIME == 0, _TIME == 1, np.abs(_TIME) == 1
    bank[:, :4] = np.hstack([here, np.ones_like(here), 1.0 * ahead - here, 2.0 * here - around])
    bank[:, 4:8] += rng.normal(scale=0.5, size=4)
    return bank


def tones(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Windowed cosines up to the Nyquist rate."""
    angles = np.pi * np.linspace(0.12, 1, FILTERS) * _TIME + rng.uniform(0, 2 * np.pi, FILTERS)
    return _zero_mean(np.cos(angles) * np.hanning(WIDTH + 2)[1:-1, None])


def whitened(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random filters that weigh the data's faint directions as much as its strong ones."""
    centred = _zero_mean(patches.T)
    power, directions = np.linalg.eigh(centred @ centred.T)
    gain = (np.maximum(power, 0) + 1e-5 * power.max() + 1e-12) ** -0.5
    random = _zero_mean(rng.normal(size=(WIDTH, FILTERS)))
    return _zero_mean((directions * gain) @ directions.T @ random)


# Each channel gets the first few views: a bank, and whether it filters the sizes of the steps.
VIEWS = ((plain, False), (tones, False), (plain, True), (whitened, False))


def on_steps(views: int) -> np.ndarray:
    """Whether each of a channel's first `views` filters the sizes of the steps."""
    return np.array([is_on_steps for _, is_on_steps in VIEWS[:views]])


def view_rows(views: int, channels: int) -> np.ndarray:
    """`[views]`: which of a level's `2 * channels` rows each view filters."""
    return (channels * on_steps(views // channels)[:, None] + np.arange(channels)).ravel()


def fitted(
    bank: np.ndarray, patches: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The bank scaled to a mean response of 1 on `[count, WIDTH]` patches, and its thresholds.

    A threshold is the response to a random patch. Signs are flipped to keep it above zero, so that
    the zeros of a gap never pass it.
    """
    bank = bank / np.linalg.norm(bank, axis=0)
    responses = patches @ bank
    size = np.abs(responses).mean(axis=0) + 1e-6
    thresholds = responses[rng.integers(len(patches), size=FILTERS), np.arange(FILTERS)] / size
    # The margin keeps rounding from deciding the many exact ties of stepped signals.
    return bank / size * np.where(thresholds < 0, -1, 1), 1.003 * np.abs(thresholds) + 1e-3


def _zero_mean(bank: np.ndarray) -> np.ndarray:
    return bank - bank.mean(axis=0)
