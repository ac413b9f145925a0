"""Estimate when in a walking stride its metabolic cost is spent.

Names are imported on first use, so that a simple estimate waits for neither torch nor Numba.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    # Your own recordings
    "estimate": "estimation",
    "Estimate": "result",
    "Trial": "readers.trials",
    "read_trials": "readers.trials",
    "read_gait": "readers.gait",
    "steady_state": "calorimetry",
    # Curves and cost models
    "Gait": "stride",
    "Muscles": "stride",
    "Stride": "stride",
    "cost_curves": "costs",
    "Curves": "curves",
    "read_curves": "readers.curves",
    "load_curves": "readers.curves",
    # Estimators and their scores
    "Estimator": "estimators",
    "make_estimator": "estimators",
    "load_estimator": "estimators",
    "evaluate": "evaluation",
    "cross_validate": "studies.fair",
    # The paper's networks and the walker
    "PAPER": "presets",
    "Settings": "presets",
    "train": "training",
    "train_many": "training",
    "study": "studies.paper",
    "simulate": "dataset",
    "Condition": "conditions",
    "Pull": "walker.task",
    "Workers": "parallel",
    "StrideError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stridelib' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"stridelib.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
