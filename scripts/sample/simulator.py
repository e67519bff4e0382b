"""Steps the physics under gripper commands and records the state at 10 Hz."""

import math
import random
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from arms import FINGER_TRAVEL, JOINTED, Arm
from scene import PLAIN, Room, mjcf
from tasks import BLUE, BOWL, BOX, GREEN, RED, TRAY

FPS = 10
STEPS_PER_FRAME = 50
FINGERS = ("finger_a", "finger_b")

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Snapshot:
    """One frame's state. `joints` and `command` end with the opening, 0 to 1."""

    qpos: Vector
    joints: Vector
    command: Vector
    gripper: Vector
    position: dict[str, Vector]
    speed: dict[str, float]
    fingers_on: dict[str, int]


class Simulator:
    """One recording. A `pace` above 1 shortens every motion."""

    def __init__(
        self, seed: int, pace: float = 1.0, arm: Arm = JOINTED, room: Room = PLAIN
    ) -> None:
        self.rng = random.Random(seed)
        self.model = mujoco.MjModel.from_xml_string(mjcf(arm, room, self.rng))
        self.frames: list[Snapshot] = []
        self._data = mujoco.MjData(self.model)
        self._arm = arm
        self._pace = pace * self.rng.uniform(0.95, 1.05)
        self._steps = 0
        self.home = np.array([0, 0, 0.2]) + self.jitter(0.03)
        # The commanded x, y, z, yaw and opening.
        self._target: Vector = np.array([*self.home, 0.0, 1.0])
        self._command(self._target)
        for joint, value in zip((*arm.joints, *FINGERS), self._data.ctrl, strict=True):
            self._data.joint(joint).qpos[0] = value
        mujoco.mj_forward(self.model, self._data)
        self._record()

    def jitter(self, reach: float) -> Vector:
        """A random horizontal offset."""
        x, y = (self.rng.uniform(-reach, reach) for _ in range(2))
        return np.array([x, y, 0.0])

    def position(self, name: str) -> Vector:
        return np.array(self._data.body(name).xpos)

    def gripper(self) -> Vector:
        return np.array(self._data.site("grasp").xpos)

    def grasp_yaw(self, item: str) -> float:
        """The smallest turn that lines the fingers up with two faces of `item`."""
        if item == GREEN:
            return 0.0
        axes = self._data.body(item).xmat.reshape(3, 3).T
        x, y, _ = min(axes, key=lambda axis: abs(axis[2]))
        return math.remainder(math.atan2(y, x), math.pi / 2)

    def move(
        self,
        seconds: float,
        to: Vector | None = None,
        yaw: float | None = None,
        opening: float | None = None,
    ) -> None:
        """Ease to a new command; whatever is not given stays as it is."""
        start, end = self._target, self._target.copy()
        if to is not None:
            end[:3] = to
        if yaw is not None:
            end[3] = yaw
        if opening is not None:
            end[4] = opening
        count = round(seconds / self._pace * FPS * STEPS_PER_FRAME)
        for share in np.linspace(0, 1, count):
            self._command(start + (end - start) * share**2 * (3 - 2 * share))
            mujoco.mj_step(self.model, self._data)
            self._steps += 1
            if self._steps % STEPS_PER_FRAME == 0:
                self._record()
        self._target = end

    def _command(self, target: Vector) -> None:
        x, y, z, yaw, opening = target
        finger = opening * FINGER_TRAVEL
        self._data.ctrl[:] = [*self._arm.solve(x, y, z, yaw), finger, finger]

    def _fingers_on(self, item: str) -> int:
        pairs = [
            {self.model.body(self.model.geom_bodyid[geom]).name for geom in geoms}
            for geoms in self._data.contact.geom
        ]
        return sum({finger, item} in pairs for finger in FINGERS)

    def _record(self) -> None:
        data, items = self._data, (RED, GREEN, BLUE)
        joints = [data.joint(name).qpos[0] for name in self._arm.joints]
        opening = data.joint(FINGERS[0]).qpos[0] / FINGER_TRAVEL
        self.frames.append(
            Snapshot(
                qpos=data.qpos.copy(),
                joints=np.array([*joints, opening]),
                command=np.array([*data.ctrl[:-2], data.ctrl[-1] / FINGER_TRAVEL]),
                gripper=self.gripper(),
                position={n: self.position(n) for n in (*items, BOWL, BOX, TRAY)},
                speed={n: math.hypot(*data.joint(n).qvel[:3]) for n in items},
                fingers_on={n: self._fingers_on(n) for n in items},
            )
        )
