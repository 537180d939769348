"""A toy domain with one skill of two steps: find a room's lamp, and then change that lamp.

`profile.yaml` has its requests. Each home has its lamps in other rooms, so an id can only come from the look-up.
"""

import random
from typing import Literal, get_args

from turnwright import Domain, State, ToolError

Colour = Literal["red", "green", "blue", "amber", "white", "pink"]
Room = Literal["kitchen", "hall", "attic", "cellar", "garage", "porch"]
LAMPS = [f"L{number}" for number in range(11, 19)]


def home(rng: random.Random) -> dict[str, dict[str, dict[str, str]]]:
    placed = zip(rng.sample(LAMPS, len(LAMPS)), get_args(Room), strict=False)
    return {
        "lamps": {
            lamp: {"lamp_id": lamp, "room": room, "colour": rng.choice(get_args(Colour))} for lamp, room in placed
        }
    }


POLICY = "You look after the lamps."
# Scenarios are hashed into the splits, so a held-out task's home is one that training never saw.
homes = {f"home{number}": home(random.Random(number)) for number in range(200)}
rooms = Domain("rooms", scenarios=homes, policy=POLICY, unchecked=POLICY, now="2031-02-03", synthetic=True)


@rooms.tool
def find_lamp(db: State, room: Room) -> dict[str, str]:
    """Find the lamp in a room."""
    for lamp in db["lamps"].where(room=room):
        return {"lamp_id": lamp["lamp_id"], "colour": lamp["colour"]}
    raise ToolError("That room has no lamp.")


@rooms.tool
def set_colour(db: State, lamp_id: str, colour: Colour) -> str:
    """Set a lamp's colour."""
    db["lamps"][lamp_id]["colour"] = colour
    return "ok"


@rooms.tool
def remove_lamp(db: State, lamp_id: str) -> str:
    """Remove a lamp."""
    del db["lamps"][lamp_id]
    return "ok"
