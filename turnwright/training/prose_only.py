"""The requests that need no call, such as a chat or most refusals. Only a reader can tell whether they were served.

They are found by trying: a request is one of them if empty talk gets the user to move on with no error.
"""

from turnwright.domains.domain import Domain
from turnwright.schemas.messages import Message
from turnwright.schemas.tasks import Task
from turnwright.simulators.episode import Episode
from turnwright.simulators.script import planned_move
from turnwright.verifiers.rewards import failed_turns

_TALK = Message(role="assistant", content="Hm.")


async def prose_only(domain: Domain, task: Task) -> tuple[bool, ...]:
    """For each request, after the plan has served those before it."""
    found: dict[int, bool] = {}
    await (episode := Episode(domain, task)).reset()
    while not episode.done and not failed_turns(episode.now) and len(found) < len(task.requests):
        if episode.now.position not in found:
            found[episode.now.position] = await _yields_to_talk(episode.fork())
        await episode.step(planned_move(episode.now).message())
    return tuple(found.get(position, False) for position in range(len(task.requests)))


async def _yields_to_talk(episode: Episode) -> bool:
    position = episode.now.position
    while not failed_turns(episode.now):
        if episode.done or episode.now.closing or episode.now.position != position:
            return True
        await episode.step(_TALK)
    return False
