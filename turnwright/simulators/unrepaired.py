"""The way of other pipelines, kept to compare with: play a whole dialogue, and discard it if any turn failed."""

from collections.abc import Callable
from dataclasses import replace

from turnwright.models.chat import ContextOverflow
from turnwright.schemas.rows import Attempt, Outcome, Progress
from turnwright.simulators.conversation import Conversation


class Unrepaired(Conversation):
    async def play(self, journal: Callable[[Progress], None] | None = None) -> Outcome:
        agent = replace(self.agent, rungs=self.agent.rungs[:1], tries=1)
        try:
            while True:
                await self.episode.respond()
                if self.episode.done:
                    break
                turn = (await agent.take_turn(self.episode))[-1]
                self.attempts.append(Attempt(rung=turn.rung, failed=tuple(error.check for error in turn.errors)))
                self.episode = turn.episode
                if any(error.blame == "server" for error in turn.errors):  # it was never run, so nothing answers it
                    break
                if not self.episode.now.faults:
                    self._journal(journal)
        except ContextOverflow as overflow:
            return self._overflowed(overflow)
        return self._outcome(self.episode, next((fault.blame for fault in self.episode.now.faults), None))
