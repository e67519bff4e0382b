"""The objects, the containers and the instructions."""

from dataclasses import dataclass

RED, GREEN, BLUE = "red cube", "green ball", "blue cube"
BOWL, BOX, TRAY = "white bowl", "brown box", "yellow tray"


@dataclass(frozen=True)
class Goal:
    """An object that must end up in a container."""

    item: str
    container: str

    @property
    def description(self) -> str:
        preposition = "on" if self.container == TRAY else "in"
        return f"put the {self.item} {preposition} the {self.container}"


@dataclass(frozen=True)
class Task:
    instruction: str
    goals: tuple[Goal, ...]
    ordered: bool = False


RED_BOWL = Task("put the red cube in the white bowl", (Goal(RED, BOWL),))
GREEN_BOX = Task("put the green ball in the brown box", (Goal(GREEN, BOX),))
BLUE_TRAY = Task("move the blue cube to the yellow tray", (Goal(BLUE, TRAY),))
GREEN_BOWL = Task(
    "pick up the green ball and place it in the white bowl", (Goal(GREEN, BOWL),)
)
TWO_STEPS = Task(
    "put the red cube in the white bowl and put the green ball in the brown box",
    (Goal(RED, BOWL), Goal(GREEN, BOX)),
)
THREE_STEPS = Task(
    "put the blue cube in the brown box, then put the red cube in the white bowl, "
    "then put the green ball on the yellow tray",
    (Goal(BLUE, BOX), Goal(RED, BOWL), Goal(GREEN, TRAY)),
    ordered=True,
)

TAP_INSTRUCTION = "tap the red cube three times"
TAP_COUNT = 3
