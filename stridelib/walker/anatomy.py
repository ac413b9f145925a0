"""The nine muscles of a leg and their attachments, from Song and Geyer (2015)."""

from typing import NamedTuple


class Muscle(NamedTuple):
    name: str
    max_force_N: float
    optimal_length_m: float
    tendon_slack_m: float
    max_speed_lengths_s: float
    nerve_delay_ms: float  # one way
    fast_twitch_fraction: float  # of OpenSim's gait10dof18musc leg; only the cost models use it


class Attachment(NamedTuple):
    """How a muscle crosses a joint. The moment arm falls as a cosine away from its longest."""

    muscle: int
    joint: int  # 0 hip, 1 knee, 2 ankle
    extends: int  # +1 or -1
    longest_arm_m: float
    shortest_arm_m: float
    longest_at_deg: float
    shortest_at_deg: float
    rest_angle_deg: float  # where fibre and tendon are at their optimal and slack lengths
    pennation_factor: float  # scales the length change, not the torque


MUSCLES = (
    Muscle("HFL", 2000, 0.11, 0.10, 12, 2.5, 0.50),  # hip flexors
    Muscle("GLU", 1500, 0.11, 0.13, 12, 2.5, 0.45),  # glutei
    Muscle("HAM", 3000, 0.10, 0.31, 12, 2.5, 0.51),  # hamstrings
    Muscle("RF", 1200, 0.08, 0.35, 12, 2.5, 0.61),  # rectus femoris
    Muscle("VAS", 6000, 0.08, 0.23, 12, 5.0, 0.50),  # vasti
    Muscle("BFSH", 350, 0.12, 0.10, 12, 5.0, 0.47),  # short head of biceps femoris
    Muscle("GAS", 1500, 0.05, 0.40, 12, 10.0, 0.46),  # gastrocnemius
    Muscle("SOL", 4000, 0.04, 0.26, 6, 10.0, 0.20),  # soleus
    Muscle("TA", 800, 0.06, 0.24, 12, 10.0, 0.30),  # tibialis anterior
)
MUSCLE_COUNT = len(MUSCLES)
HFL, GLU, HAM, RF, VAS, BFSH, GAS, SOL, TA = range(MUSCLE_COUNT)

ATTACHMENTS = (
    Attachment(HFL, 0, -1, 0.08, 0.08, 0, 0, 160, 0.5),
    Attachment(GLU, 0, +1, 0.08, 0.08, 0, 0, 120, 0.5),
    Attachment(HAM, 0, +1, 0.08, 0.08, 0, 0, 150, 0.5),
    Attachment(RF, 0, -1, 0.08, 0.08, 0, 0, 170, 0.3),
    Attachment(HAM, 1, -1, 0.05, 0.05, 0, 0, 180, 0.5),
    Attachment(RF, 1, +1, 0.06, 0.04, 165, 45, 125, 0.5),
    Attachment(VAS, 1, +1, 0.06, 0.04, 165, 45, 120, 0.6),
    Attachment(BFSH, 1, -1, 0.04, 0.04, 0, 0, 160, 0.7),
    Attachment(GAS, 1, -1, 0.05, 0.02, 140, 45, 165, 0.7),
    Attachment(GAS, 2, +1, 0.06, 0.02, 100, 180, 80, 0.7),
    Attachment(SOL, 2, +1, 0.06, 0.02, 100, 180, 90, 0.5),
    Attachment(TA, 2, -1, 0.04, 0.01, 80, 180, 110, 0.7),
)
