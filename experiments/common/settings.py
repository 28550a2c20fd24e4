"""The flags that the two AMS experiments share. JAX is imported late, to keep --help quick."""

import os
import re
import sys
from typing import TYPE_CHECKING, Any

from absl import flags

from amsapr.errors import InputError, listing

if TYPE_CHECKING:
    from amsapr.training import Options

NETWORKS = ("baseline", "ams", "apr", "ams_apr")
METHODS = (*NETWORKS, "default")
FLAGS = flags.FLAGS


def define(name: str, *, folds: int, steps: int) -> None:
    """Called from `main` modules alone, since two definitions of one flag collide."""
    here: dict[str, Any] = {"module_name": sys.argv[0]}  # so that --help lists them
    flags.DEFINE_list("scales", "1,2,3,4", "Scales; without AMS only the first is used.", **here)
    flags.DEFINE_list("methods", ",".join(METHODS), "Which methods to run.", **here)
    flags.DEFINE_integer("folds", folds, "Cross-validation folds.", lower_bound=2, **here)
    flags.DEFINE_float("temperature", 1.0, "η, of the distribution over scales.", **here)
    flags.DEFINE_integer("update_every", 10, "k, the steps between updates of φ.", **here)
    flags.DEFINE_integer("steps", steps, "The most training steps in a fit.", **here)
    flags.DEFINE_integer("seed", 0, "Of the splits and the fits.", lower_bound=0, **here)
    flags.DEFINE_string("data_dir", None, "The data folder.", **here)
    flags.DEFINE_string("out_dir", f"results/{name}", "Results; a rerun resumes here.", **here)
    flags.DEFINE_enum("platform", None, ["cpu", "cuda", "tpu"], "Default: the best found.", **here)


def options(**particular: Any) -> "Options":
    scales = tuple(numbers("scales", int))
    from amsapr.training import Options

    try:
        return Options(
            scales=scales,
            temperature=FLAGS.temperature,
            update_every=FLAGS.update_every,
            steps=FLAGS.steps,
            **particular,
        )
    except InputError as error:
        raise InputError(re.sub(r"`(\w+)`", r"--\1", str(error))) from None


def numbers(flag: str, kind: type) -> list[Any]:
    given = getattr(FLAGS, flag)
    try:
        return [kind(text) for text in given]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise InputError(f"--{flag} takes {wanted}, got {listing(given)}") from None


def methods() -> list[str]:
    asked = {name.lower().replace("+", "_") for name in FLAGS.methods}
    if not asked or asked - set(METHODS):
        raise InputError(f"--methods takes some of {listing(METHODS)}; got {FLAGS.methods}")
    return [name for name in METHODS if name in asked]


def start_jax() -> None:
    import jax

    # Each worker thread then runs its own fit, instead of queueing it behind the others'.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    if FLAGS.platform:
        jax.config.update("jax_platforms", FLAGS.platform)
    try:
        jax.devices()
    except (RuntimeError, AssertionError):  # which one depends on the platform
        raise InputError(
            f"JAX cannot use the platform {FLAGS.platform or os.environ.get('JAX_PLATFORMS')!r} "
            "here; install amsapr's `cuda` or `tpu` extra, or pass --platform=cpu"
        ) from None
