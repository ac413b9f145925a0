"""One stride of one leg, from heel strike to the next heel strike of the same foot.

Time is the last axis of every array. Of n points, point k is the average over the k-th of n
equal parts of the stride, so the plain mean of the points is the stride mean.
"""

from dataclasses import dataclass, replace

import numpy as np

from stridelib.errors import StrideError
from stridelib.phases import CUSTOMARY_ENDS

POINTS = 100
JOINTS = ("hip", "knee", "ankle")


@dataclass(frozen=True)
class Gait:
    """What a gait lab measures of one leg over one stride.

    Parameters
    ----------
    angles_rad : array of shape (3, points)
        Hip flexion, knee flexion and ankle dorsiflexion.
    moments_Nm : array of shape (3, points)
        Net internal moments, positive in the same directions as the angles.
    stride_time_s, mass_kg : float
        The stride's duration, and the mass of the whole body.
    phase_ends : three floats
        The other foot's toe-off and heel strike, and this foot's toe-off, in % of the stride.
    source : str
        How a reader arrived at it.
    """

    angles_rad: np.ndarray
    moments_Nm: np.ndarray
    stride_time_s: float
    mass_kg: float
    phase_ends: tuple[float, float, float] = CUSTOMARY_ENDS
    source: str = ""

    def __post_init__(self) -> None:
        shape = np.shape(self.angles_rad)
        if len(shape) != 2 or shape[0] != len(JOINTS) or shape != np.shape(self.moments_Nm):
            raise StrideError("Angles and moments must both have the shape (3 joints, points).")
        if not (np.isfinite(self.angles_rad).all() and np.isfinite(self.moments_Nm).all()):
            raise StrideError("Angles and moments must not have gaps.")
        if np.abs(self.angles_rad).max() > np.pi:
            raise StrideError("Joint angles exceed half a turn: give them in radians.")
        if not (0 < self.stride_time_s < np.inf and 0 < self.mass_kg < np.inf):
            raise StrideError("Stride time and body mass must be positive numbers.")

    @property
    def velocities_rad_s(self) -> np.ndarray:
        return cyclic_rate(self.angles_rad, self.stride_time_s)

    def resampled(self, points: int) -> "Gait":
        angles, moments = resample(self.angles_rad, points), resample(self.moments_Nm, points)
        return replace(self, angles_rad=angles, moments_Nm=moments)


@dataclass(frozen=True)
class Muscles:
    """A leg's muscles. States have the shape (muscles, points), and constants (muscles, 1).

    Parameters
    ----------
    excitation, activation : state
        From 0 to 1.
    length, velocity_m_s : state
        Of the fibres. Length is in optimal lengths, and lengthening is positive.
    active_force_N : state
        The fibres' force without its passive part.
    force_length, force_velocity : state
        The two factors of the muscle model that made that force.
    max_force_N, optimal_length_m, max_speed_lengths_s, fast_twitch_fraction : constant
        The speed is the fastest shortening, in optimal lengths a second.
    """

    excitation: np.ndarray
    activation: np.ndarray
    length: np.ndarray
    velocity_m_s: np.ndarray
    active_force_N: np.ndarray
    force_length: np.ndarray
    force_velocity: np.ndarray
    max_force_N: np.ndarray
    optimal_length_m: np.ndarray
    max_speed_lengths_s: np.ndarray
    fast_twitch_fraction: np.ndarray


@dataclass(frozen=True)
class Stride:
    """Everything that the ten cost models need. Models whose inputs are `None` are left out.

    Parameters
    ----------
    gait : Gait
        Enough for the three joint-based models.
    muscles : Muscles, optional
        For the muscle-based models and EMG Sum.
    ground_force_N, com_velocity_m_s : array of shape (2, points), optional
        Forward and up, for Margaria COM. The force is on this leg, and the velocity of the body's
        centre of mass is relative to the walking surface.
    """

    gait: Gait
    muscles: Muscles | None = None
    ground_force_N: np.ndarray | None = None
    com_velocity_m_s: np.ndarray | None = None


def cyclic_rate(values: np.ndarray, period_s: float) -> np.ndarray:
    """Differentiate a periodic signal by central differences."""
    change = np.roll(values, -1, axis=-1) - np.roll(values, 1, axis=-1)
    return change * (values.shape[-1] / (2 * period_s))


def average_in_bins(times: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Average the line through (times, values) between successive edges, exactly.

    `times` must rise, in steps of any size, and must span `edges`.
    """
    steps = np.diff(times)
    areas = np.cumsum(steps * (values[..., 1:] + values[..., :-1]) / 2, axis=-1)
    areas = np.concatenate([np.zeros_like(values[..., :1], dtype=float), areas], axis=-1)
    before = np.clip(np.searchsorted(times, edges, side="right") - 1, 0, len(steps) - 1)
    into = edges - times[before]
    slopes = (values[..., before + 1] - values[..., before]) / steps[before]
    at_edges = areas[..., before] + into * (values[..., before] + slopes * into / 2)
    return np.diff(at_edges, axis=-1) / np.diff(edges)


def resample(values: np.ndarray, points: int = POINTS) -> np.ndarray:
    """Give a cyclic signal another number of points. Its mean stays the same."""
    count = values.shape[-1]
    if count % points == 0:
        return values.reshape(*values.shape[:-1], points, count // points).mean(axis=-1)
    wrapped = np.concatenate([values[..., -1:], values, values[..., :1]], axis=-1)
    centres = (np.arange(-1, count + 1) + 0.5) / count
    return average_in_bins(centres, wrapped, np.linspace(0, 1, points + 1))
