"""The 71 numbers that the search tunes: 7 for the starting pose and 64 for the controller.

The list and its scales follow the planar model of Song and Geyer. The search works on
multipliers: physical value = multiplier x scale, in SI units and radians. Names that start
with `m1` to `m10` belong to that reflex module.
"""

from collections import namedtuple
from math import inf, radians
from typing import Any, NamedTuple

import numpy as np


class Parameter(NamedTuple):
    name: str
    scale: float
    search_step: float  # relative spread with which the search starts
    first_gait: float  # multiplier of a robust gait, found from a cold start on effort alone
    low: float = 0.0
    high: float = inf


PARAMETERS = (
    Parameter("start_speed", 1.4, 0.5, 1.076),
    Parameter("start_left_ankle", radians(100), 0.15, 1.059),
    Parameter("start_left_knee", radians(180), 0.15, 0.974),
    Parameter("start_left_hip", radians(155), 0.15, 0.882),
    Parameter("start_right_ankle", radians(90), 0.15, 0.872),
    Parameter("start_right_knee", radians(165), 0.15, 1.058),
    Parameter("start_right_hip", radians(190), 0.15, 0.990),
    Parameter("target_lean", radians(5), 2.0, 0.078, low=-inf),
    Parameter("clearance_leg_length", 0.85, 0.15, 0.987),
    Parameter("target_leg_angle", radians(80), 0.15, 1.047),
    Parameter("placement_distance_gain", radians(10), 1.0, 0.000),
    Parameter("placement_speed_gain", radians(10), 1.0, 1.492),
    Parameter("stance_hfl", 0.01, 2.0, -0.564, low=-inf),
    Parameter("stance_glu", 0.01, 2.0, 1.856, low=-inf),
    Parameter("stance_ham", 0.01, 2.0, 4.100, low=-inf),
    Parameter("stance_rf", 0.01, 2.0, -0.636, low=-inf),
    Parameter("stance_vas", 0.05, 2.0, 0.916, low=-inf),
    Parameter("stance_bfsh", 0.01, 2.0, 0.320, low=-inf),
    Parameter("stance_gas", 0.01, 2.0, 0.263, low=-inf),
    Parameter("stance_sol", 0.01, 2.0, 0.696, low=-inf),
    Parameter("stance_ta", 0.01, 2.0, 2.166, low=-inf),
    Parameter("m1_glu_gain", 0.5, 1.0, 1.674),
    Parameter("m1_vas_gain", 1.2, 1.0, 1.639),
    Parameter("m1_sol_gain", 1.4, 1.0, 0.669),
    Parameter("m2_ham_gain", 0.5, 1.0, 1.265),
    Parameter("m2_vas_offset", 1.0, 0.5, 1.045, low=-inf),
    Parameter("m2_vas_gain", 1.2, 1.0, 1.452),
    Parameter("m2_bfsh_offset", 1.0, 0.5, 1.192, low=-inf),
    Parameter("m2_bfsh_gain", 1.2, 1.0, 2.071),
    Parameter("m2_gas_gain", 1.0, 1.0, 0.989),
    Parameter("m3_hfl_stiffness", 0.6, 1.0, 1.296),
    Parameter("m3_hfl_damping", 0.3, 1.0, 2.311),
    Parameter("m3_glu_stiffness", 0.5, 1.0, 0.665),
    Parameter("m3_glu_damping", 0.1, 1.0, 2.620),
    Parameter("m3_ham_gain", 1.0, 1.0, 1.649),
    Parameter("m4_from_glu", 0.1, 2.0, 1.018),
    Parameter("m4_from_ham", 0.1, 2.0, 5.767),
    Parameter("m4_from_hfl", 0.1, 2.0, 0.000),
    Parameter("m4_from_rf", 0.1, 2.0, 0.376),
    Parameter("m5_stance_offset", 0.636, 0.5, 0.950, low=-inf),
    Parameter("m5_stance_gain", 1.1, 1.0, 0.437),
    Parameter("m5_from_sol", 0.4, 1.0, 2.038),
    Parameter("swing_hfl", 0.01, 2.0, 4.416, low=-inf),
    Parameter("swing_glu", 0.01, 2.0, -1.473, low=-inf),
    Parameter("swing_ham", 0.01, 2.0, 4.440, low=-inf),
    Parameter("swing_rf", 0.01, 2.0, 1.946, low=-inf),
    Parameter("swing_vas", 0.01, 2.0, -0.820, low=-inf),
    Parameter("swing_bfsh", 0.01, 2.0, 2.158, low=-inf),
    Parameter("swing_gas", 0.01, 2.0, 0.624, low=-inf),
    Parameter("swing_sol", 0.01, 2.0, 0.947, low=-inf),
    Parameter("swing_ta", 0.01, 2.0, 3.703, low=-inf),
    Parameter("braking_angle", radians(10), 1.0, 1.509),
    Parameter("m6_hfl_stiffness", 1.5, 1.0, 0.259),
    Parameter("m6_hfl_damping", 1.0, 1.0, 0.057),
    Parameter("m6_glu_stiffness", 0.5, 1.0, 0.470),
    Parameter("m6_glu_damping", 0.5, 1.0, 0.240),
    Parameter("m5_swing_gain", 1.1, 1.0, 0.603),
    Parameter("m5_swing_offset", 0.636, 0.5, 0.953, low=-inf),
    Parameter("m7_bfsh_gain", 1.6667, 1.0, 1.965),
    Parameter("m8_rf_gain", 0.42857, 1.0, 0.160),
    Parameter("m8_bfsh_gain", 2.5, 1.0, 1.126),
    Parameter("m9_ham_gain", 1.0, 1.0, 0.955),
    Parameter("m9_bfsh_gain", 3.0, 1.0, 1.084),
    Parameter("m9_gas_gain", 2.0, 1.0, 0.948),
    Parameter("m9_threshold", 0.65, 1.0, 1.032),
    Parameter("m10_hfl_gain", 0.4, 1.0, 1.156),
    Parameter("m10_glu_gain", 0.4, 1.0, 0.999),
    Parameter("m10_vas_offset", 0.2, 1.0, 0.342, low=-inf),
    Parameter("m10_vas_gain", 0.3, 1.0, 0.621),
    Parameter("handover_stance", 1.0, 1.0, 1.000, high=1.0),
    Parameter("handover_swing", 1.5, 1.0, 0.521, high=1.0),
)

NAMES = tuple(parameter.name for parameter in PARAMETERS)
SCALES = np.array([parameter.scale for parameter in PARAMETERS])
SEARCH_STEPS = np.array([parameter.search_step for parameter in PARAMETERS])
FIRST_GAIT = np.array([parameter.first_gait for parameter in PARAMETERS])
LOWEST = np.array([parameter.low for parameter in PARAMETERS])
HIGHEST = np.array([parameter.high for parameter in PARAMETERS])


def positions(type_name: str, names: Any, module: str) -> Any:
    """Name the positions in an array, in a form that Numba folds into constants."""
    kind: Any = namedtuple(type_name, names, module=module)  # type: ignore[misc]
    return kind(*range(len(kind._fields)))


P = positions("ParameterPositions", NAMES, __name__)
