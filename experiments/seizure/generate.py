"""Writes made-up subjects in Kaggle's layout, to try the experiment without its data.

python -m experiments.seizure.generate --out_dir=generated
"""

from pathlib import Path

import numpy as np
from absl import flags
from scipy import io

from amsapr.errors import InputError
from experiments.common.flags import run

SUBJECTS = {"Dog_1": (16, 399.609756), "Patient_1": (15, 5000.0)}
RHYTHM_HZ = 20


def write_subject(
    folder: Path, name: str, *, seconds: int = 600, hours: int = 3, clips_an_hour: int = 6
) -> None:
    """Noise, with a rhythm in the preictal clips and in the even-numbered of four test clips."""
    channels, rate = SUBJECTS[name]
    if (folder / name).exists():
        raise InputError(f"{folder / name} already exists")
    (folder / name).mkdir(parents=True)
    rng, time = np.random.default_rng(0), np.arange(round(seconds * rate)) / rate
    rhythm = (60 * np.sin(2 * np.pi * RHYTHM_HZ * time)).astype(np.int16)
    labelled = hours * clips_an_hour
    for kind, count in (("interictal", labelled), ("preictal", labelled), ("test", 4)):
        for number in range(1, count + 1):
            data = rng.integers(-100, 101, (channels, len(time)), np.int16)
            if kind == "preictal" or (kind == "test" and number % 2 == 0):
                data += rhythm[None]
            clip = {
                "data": data,
                "data_length_sec": seconds,
                "sampling_frequency": rate,
                "channels": np.array([f"c{i:03}" for i in range(channels)], object),
                **({} if kind == "test" else {"sequence": (number - 1) % clips_an_hour + 1}),
            }
            path = folder / name / f"{name}_{kind}_segment_{number:04}.mat"
            io.savemat(path, {f"{kind}_segment_{number}": clip})


def main(_: list[str]) -> None:
    given = flags.FLAGS
    for name in SUBJECTS:
        write_subject(Path(given.out_dir), name, seconds=given.seconds, hours=given.hours)


if __name__ == "__main__":
    flags.DEFINE_string("out_dir", None, "Where to write the subjects.", required=True)
    flags.DEFINE_integer("seconds", 600, "The length of a clip.", lower_bound=1)
    flags.DEFINE_integer("hours", 3, "Of each class, six clips each.", lower_bound=1)
    run(main)
