"""Margaria's price of mechanical work, which three of the models share."""

import numpy as np

POSITIVE_WORK_EFFICIENCY = 0.25
NEGATIVE_WORK_EFFICIENCY = -1.2


def cost_of_power(power_W: np.ndarray, signed: bool = False) -> np.ndarray:
    """Metabolic rate in W, from the efficiencies of Margaria (1968).

    With `signed`, negative work gives a negative cost. That has no physiological basis, but would
    explain the negative Margaria curves that Mustafa et al. (2025) mention.
    """
    negative = -NEGATIVE_WORK_EFFICIENCY if signed else NEGATIVE_WORK_EFFICIENCY
    return power_W / np.where(power_W > 0, POSITIVE_WORK_EFFICIENCY, negative)
