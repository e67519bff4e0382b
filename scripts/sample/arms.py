"""Two arms that carry the same gripper: their MJCF and inverse kinematics."""

import math
from collections.abc import Callable
from dataclasses import dataclass

BASE_Y = 0.30
HAND_LENGTH = 0.13
UPPER, FORE = 0.27, 0.25
SHOULDER_Z = 0.12
SCARA_Z = 0.30
FINGER_TRAVEL = 0.04


@dataclass(frozen=True)
class Arm:
    """`solve` maps the grasp point (x, y, z) and its yaw to one value per joint."""

    body: str
    joints: tuple[str, ...]
    solve: Callable[[float, float, float, float], list[float]]


def _hand(colour: str) -> str:
    fingers = "".join(
        f"""<body name="{name}" pos="0 0 -0.105" gravcomp="1">
          <joint name="{name}" type="slide" axis="{side} 0 0"/>
          <geom type="box" size="0.006 0.013 0.038" pos="{side * 0.006} 0 0"
                contype="2" condim="4" friction="1.5 0.02 0.001" rgba="{colour}"/>
        </body>"""
        for name, side in (("finger_a", 1), ("finger_b", -1))
    )
    return f"""<body name="hand" gravcomp="1">
      <joint name="roll" axis="0 0 1"/>
      <geom type="cylinder" size="0.02 0.025" pos="0 0 -0.025" rgba="0.6 0.6 0.63 1"/>
      <geom type="box" size="0.054 0.018 0.011" pos="0 0 -0.058" rgba="{colour}"/>
      <site name="grasp" pos="0 0 {-HAND_LENGTH}" rgba="0 0 0 0"/>
      <camera name="wrist" pos="0 -0.085 -0.02" euler="0.5 0 0" fovy="80"/>
      {fingers}
    </body>"""


def _two_links(along: float, across: float) -> tuple[float, float]:
    """The first link's elevation and the elbow's bend that reach a planar point."""
    cosine = (along**2 + across**2 - UPPER**2 - FORE**2) / (2 * UPPER * FORE)
    bend = math.acos(cosine)
    offset = math.atan2(FORE * math.sin(bend), UPPER + FORE * cosine)
    return math.atan2(across, along) + offset, bend


def _solve_jointed(x: float, y: float, z: float, yaw: float) -> list[float]:
    turn = math.atan2(y - BASE_Y, x)
    rise, bend = _two_links(math.hypot(x, y - BASE_Y), z + HAND_LENGTH - SHOULDER_Z)
    return [turn, -rise, bend, rise - bend, yaw - turn]


def _solve_scara(x: float, y: float, z: float, yaw: float) -> list[float]:
    turn, bend = _two_links(x, y - BASE_Y)
    return [turn, -bend, z + HAND_LENGTH - SCARA_Z, yaw - turn + bend]


_SILVER, _DARK = 'rgba="0.78 0.8 0.84 1"', 'rgba="0.17 0.18 0.2 1"'
_ORANGE = 'rgba="1 0.45 0.08 1"'
_HUB = f'type="cylinder" zaxis="0 1 0" {_DARK}'

JOINTED = Arm(
    f"""<body pos="0 {BASE_Y} 0" gravcomp="1">
      <joint name="turn" axis="0 0 1"/>
      <geom type="cylinder" size="0.06 0.015" pos="0 0 0.015" {_DARK}/>
      <geom type="cylinder" size="0.04 0.05" pos="0 0 0.07" {_SILVER}/>
      <body pos="0 0 {SHOULDER_Z}" gravcomp="1">
        <joint name="shoulder" axis="0 1 0"/>
        <geom size="0.038 0.046" {_HUB}/>
        <geom type="capsule" size="0.026" fromto="0 0 0 {UPPER} 0 0" {_SILVER}/>
        <body pos="{UPPER} 0 0" gravcomp="1">
          <joint name="elbow" axis="0 1 0"/>
          <geom size="0.032 0.036" {_HUB}/>
          <geom type="capsule" size="0.02" fromto="0 0 0 {FORE} 0 0" {_SILVER}/>
          <body pos="{FORE} 0 0" gravcomp="1">
            <joint name="pitch" axis="0 1 0"/>
            <geom size="0.024 0.027" {_HUB}/>
            {_hand("0.13 0.13 0.15 1")}
          </body>
        </body>
      </body>
    </body>""",
    ("turn", "shoulder", "elbow", "pitch", "roll"),
    _solve_jointed,
)

SCARA = Arm(
    f"""<body pos="0 {BASE_Y} {SCARA_Z}" gravcomp="1">
      <joint name="turn" axis="0 0 1"/>
      <geom type="cylinder" size="0.05 {SCARA_Z / 2}" pos="0 0 {-SCARA_Z / 2}" {_DARK}/>
      <geom type="box" size="{UPPER / 2} 0.035 0.018" pos="{UPPER / 2} 0 -0.02"
            {_ORANGE}/>
      <body pos="{UPPER} 0 0" gravcomp="1">
        <joint name="elbow" axis="0 0 1"/>
        <geom type="cylinder" size="0.04 0.045" {_DARK}/>
        <geom type="box" size="{FORE / 2} 0.026 0.016" pos="{FORE / 2} 0 0.016"
              {_ORANGE}/>
        <geom type="cylinder" size="0.028 0.02" pos="{FORE} 0 0.016" {_ORANGE}/>
        <body pos="{FORE} 0 0" gravcomp="1">
          <joint name="lift" type="slide" axis="0 0 1"/>
          <geom type="cylinder" size="0.011 0.1" pos="0 0 0.1" {_SILVER}/>
          {_hand("1 0.45 0.08 1")}
        </body>
      </body>
    </body>""",
    ("turn", "elbow", "lift", "roll"),
    _solve_scara,
)
