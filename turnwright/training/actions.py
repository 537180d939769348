"""Where a turn's action lies among its tokens. The action is its calls, or else its choice to speak.

Most of a plain SFT loss is wording, which no model can predict, and the one token that decides whether to call is lost
in it. So SFT gives the action more weight, and rehearsal teaches nothing else. No template is assumed: it is the first
token in which the template writes a call and a reply differently.
"""

from itertools import groupby

import torch
from torch import Tensor

from turnwright.models.chat_template import PROBE_CALL, PROBE_GREETING
from turnwright.models.replies import PROBE_TOOL
from turnwright.schemas.messages import Message
from turnwright.training.examples import IGNORED
from turnwright.training.rendering import Renderer, shared_length

_NEVER_SURE = 1e-5  # keeps the loss finite where a call was certain, and wrong


class CallOpening:
    def __init__(self, renderer: Renderer) -> None:
        call, reply = (
            renderer.encode(renderer.turn([PROBE_GREETING], turn, [PROBE_TOOL])[1])
            for turn in (PROBE_CALL, Message(role="assistant", content="Hello"))
        )
        self.lead = call[: shared_length(call, reply)]  # of both, such as an empty reasoning block
        self.token = call[len(self.lead)]

    def actions(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Masks over a batch: every token of a call, and where each other turn could have begun one.

        A reply that follows reasoning has no such place, since the reasoning made the choice.
        """
        calls, replies = torch.zeros(2, *labels.shape, dtype=torch.bool)
        for number, row in enumerate(labels.tolist()):
            end = 0
            for is_trained, span in groupby(row, key=IGNORED.__ne__):
                start, end = end, end + len(turn := [*span])
                has_lead = turn[: len(self.lead)] == self.lead
                first = len(self.lead) * has_lead
                if self.token in turn[first:]:
                    calls[number, start + turn.index(self.token, first) : end] = True
                elif is_trained and has_lead and first < len(turn):
                    replies[number, start + first] = True
        return calls.to(labels.device), replies.to(labels.device)


def action_log_chances(of_label: Tensor, of_call: Tensor, calls: Tensor, replies: Tensor) -> Tensor:
    """By token, from the log-chances of its label and of opening a call. Any wording will do for a reply."""
    return of_label * calls + torch.log(-torch.expm1(of_call.masked_fill(~replies, -torch.inf) - _NEVER_SURE))
