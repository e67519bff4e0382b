"""The MJCF of the table, with every position jittered from a seed."""

import math
import random
from dataclasses import dataclass

from arms import Arm
from tasks import BLUE, BOWL, BOX, GREEN, RED, TRAY

HALF_SIZE = 0.024
"""Half a cube's edge, and the ball's radius, in metres."""

INNER_REACH = 0.07
"""From a container's centre to its wall."""


@dataclass(frozen=True)
class Room:
    table: str
    wall: str
    light: str
    light_direction: str
    clutter: str = ""


PLAIN = Room("0.4 0.45 0.5", "0.6 0.62 0.64", "0.5 0.5 0.5", "0 0.55 -1")
CLUTTERED = Room(
    "0.3 0.17 0.3",
    "0.3 0.36 0.33",
    "0.6 0.45 0.25",
    "-0.8 0.2 -1",
    """<geom type="cylinder" size="0.028 0.05" pos="-0.2 0.27 0.05" rgba="1 .5 .1 1"/>
    <geom type="box" size="0.06 0.045 0.012" pos="0.22 0.28 0.012" euler="0 0 0.4"
          rgba="0.1 0.6 0.6 1"/>
    <geom type="box" size="0.05 0.035 0.01" pos="0.22 0.28 0.034" rgba="1 .6 .75 1"/>
    <geom type="cylinder" size="0.025 0.03" pos="-0.29 -0.04 0.03" rgba=".1 .1 .1 1"/>
    <geom type="capsule" size="0.007" fromto="0.24 -0.1 0.007 0.3 -0.01 0.007"
          rgba="0.7 0.7 0.75 1"/>""",
)


def _bowl() -> str:
    colour = 'rgba="1 1 1 1"'
    geoms = [f'<geom type="cylinder" size="0.052 0.003" pos="0 0 0.003" {colour}/>']
    for index in range(24):
        angle = index * math.tau / 24
        cos, sin = math.cos(angle), math.sin(angle)
        geoms.append(
            f'<geom type="box" size="0.011 0.027 0.002" {colour}'
            f' pos="{0.066 * cos} {0.066 * sin} 0.025"'
            f' xyaxes="{-sin} {cos} 0 {0.6 * cos} {0.6 * sin} 0.8"/>'
        )
    return "".join(geoms)


def _open_box(height: float, wall: str, floor: str) -> str:
    reach, half = INNER_REACH, height / 2
    geoms = [
        (
            f'<geom type="box" size="{reach} {reach} 0.003" pos="0 0 0.003"'
            f' rgba="{floor} 1"/>'
        )
    ]
    for x, y in ((reach, 0), (-reach, 0), (0, reach), (0, -reach)):
        geoms.append(
            f'<geom type="box" size="{abs(y) + 0.003} {abs(x) + 0.003} {half}"'
            f' pos="{x} {y} {half}" rgba="{wall} 1"/>'
        )
    return "".join(geoms)


def _containers(rng: random.Random) -> str:
    return "".join(
        f'<body name="{name}" pos="{x + rng.uniform(-0.012, 0.012)}'
        f' {0.1 + rng.uniform(-0.015, 0.015)} 0">{geoms}</body>'
        for name, x, geoms in (
            (BOWL, -0.195, _bowl()),
            (BOX, 0.0, _open_box(0.046, "0.58 0.36 0.18", "0.42 0.25 0.12")),
            (TRAY, 0.19, _open_box(0.016, "0.9 0.75 0.05", "1 0.88 0.12")),
        )
    )


def _items(rng: random.Random) -> str:
    return "".join(
        f"""<body name="{name}" euler="0 0 {rng.uniform(-0.4, 0.4)}"
          pos="{x + rng.uniform(-0.02, 0.02)} {rng.uniform(-0.14, -0.11)} {HALF_SIZE}">
          <freejoint name="{name}"/>
          <geom type="{shape}" size="{HALF_SIZE} {HALF_SIZE} {HALF_SIZE}" mass="0.05"
                condim="6" friction="0.8 0.005 0.002" rgba="{colour} 1"/>
        </body>"""
        for name, x, shape, colour in (
            (BLUE, -0.16, "box", "0.08 0.25 1"),
            (GREEN, 0.0, "sphere", "0.1 0.8 0.15"),
            (RED, 0.16, "box", "0.95 0.08 0.08"),
        )
    )


def mjcf(arm: Arm, room: Room, rng: random.Random) -> str:
    motors = "".join(
        f'<position joint="{joint}" kp="4000" kv="70"/>' for joint in arm.joints
    )
    return f"""<mujoco>
      <compiler angle="radian"/>
      <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10"/>
      <statistic center="0 0.05 0.1" extent="0.7"/>
      <visual>
        <quality shadowsize="1024" offsamples="0" numslices="16" numstacks="8"/>
        <headlight ambient="0.35 0.35 0.35" diffuse="0.3 0.3 0.3" specular="0 0 0"/>
      </visual>
      <default>
        <geom contype="1" conaffinity="3" solref="0.008 1"/>
        <default class="arm">
          <geom contype="0" conaffinity="0" density="400"/>
          <joint armature="0.1"/>
        </default>
      </default>
      <worldbody>
        <light directional="true" pos="0 0 1" dir="{room.light_direction}"
               diffuse="{room.light}" specular="0 0 0"/>
        <camera name="head" pos="0.13 -0.54 0.6"
                xyaxes="0.977 0.212 0 -0.138 0.635 0.76" fovy="40"/>
        <camera name="left" pos="-0.24 -0.53 0.6"
                xyaxes="0.92 -0.39 0 0.25 0.59 0.77" fovy="42"/>
        <geom type="plane" size="5 5 1" pos="0 0 -0.3" rgba="{room.wall} 1"/>
        <geom type="plane" size="0.5 0.4 0.1" pos="0 0.05 0" rgba="{room.table} 1"/>
        {room.clutter}{_containers(rng)}{_items(rng)}
        <body childclass="arm">{arm.body}</body>
      </worldbody>
      <equality><joint joint1="finger_a" joint2="finger_b"/></equality>
      <actuator>
        {motors}
        <position joint="finger_a" kp="400" kv="10"/>
        <position joint="finger_b" kp="400" kv="10"/>
      </actuator>
    </mujoco>"""
