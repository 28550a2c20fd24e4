"""What the learner needs of a network: three pure functions."""

import inspect
from abc import ABC, abstractmethod
from typing import Any

import chex
import jax

# By collection. The optimizer moves "params"; the network itself moves the rest.
Variables = dict[str, chex.ArrayTree]
Outputs = tuple[jax.Array, jax.Array]
# The names that Flax's own layers and examples give the switch, and its value in training.
_SWITCHES = {"train": True, "training": True, "deterministic": False}


class Adapter(ABC):
    @property
    @abstractmethod
    def name(self) -> str:
        """That of the module's class."""

    @abstractmethod
    def init(self, key: jax.Array, windows: chex.Array) -> Variables:
        """What training starts from."""

    @abstractmethod
    def apply(self, variables: Variables, windows: chex.Array) -> Outputs:
        """The outputs in prediction."""

    @abstractmethod
    def train(
        self, variables: Variables, windows: chex.Array, key: jax.Array | None
    ) -> tuple[Outputs, Variables]:
        """The outputs in training mode, and the collections that the call may have changed."""


def mode_keywords(module: Any, *, is_training: bool) -> dict[str, Any]:
    """The keyword, if the module's call takes one, that turns dropout and the like on or off."""
    taken = inspect.signature(type(module).__call__).parameters
    return {name: value == is_training for name, value in _SWITCHES.items() if name in taken}
