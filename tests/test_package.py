"""What importing amsapr does to the program that imports it."""

import subprocess
import sys

PROGRAM = """
import importlib, logging, os, pkgutil, random, sys, warnings

# These change the process when they are imported, with or without amsapr.
import chex, flax.linen, jax, matplotlib, numpy, optax, pandas, scipy.signal, sklearn.metrics
import wfdb


def state():
    return {
        "environment": dict(os.environ),
        "jax": dict(jax.config.values),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "matplotlib": dict(dict.items(matplotlib.rcParams)),
        "numpy": (numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tolist()),
        "random": random.getstate(),
        "recursion": sys.getrecursionlimit(),
        "warnings": list(warnings.filters),
    }


before = state()
import amsapr

for module in pkgutil.walk_packages(amsapr.__path__, "amsapr."):
    if module.name != "amsapr.__main__":
        importlib.import_module(module.name)
print([name for name, value in state().items() if value != before[name]])

# This is refused once anything has started JAX's backend.
jax.config.update("jax_num_cpu_devices", 3)
print(jax.device_count("cpu"))
"""


def test_importing_changes_no_global_state():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert result.stdout.split("\n") == ["[]", "3", ""], result.stderr


def test_the_networks_that_come_with_it_do_not_need_nnx():
    modules = "amsapr.learners.paper, amsapr.learners.multiscale.symbols.stage"
    program = f"import sys, {modules}; print('flax.nnx' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "False\n", result.stderr
