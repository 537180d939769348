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
from turnwright.schemas.messages import Function, Message, ToolCall
from turnwright.training.examples import IGNORED
from turnwright.training.rendering import Renderer, shared_length

_NEVER_SURE = 1e-5  # keeps the loss finite where a call was certain, and wrong


class CallOpening:
    def __init__(self, renderer: Renderer) -> None:
        other = ToolCall(id=PROBE_CALL.tool_calls[0].id, function=Function(name="zap", arguments="{}"))
        turns = PROBE_CALL, Message(role="assistant", tool_calls=(other,)), Message(role="assistant", content="Hello")
        call, renamed, reply = (renderer.encode(renderer.turn([PROBE_GREETING], t, [PROBE_TOOL])[1]) for t in turns)
        self.lead = call[: shared_length(call, reply)]  # of both, such as an empty reasoning block
        self.token = call[len(self.lead)]
        # Prose may hold that token too, as with Llama's `{"`. The last token before a name may merge with it.
        self.tokens = call[len(self.lead) : shared_length(call, renamed) - 1] or [self.token]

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
                places = range(first, len(turn) * is_trained)
                if openings := [at for at in places if turn[at : at + len(self.tokens)] == self.tokens]:
                    calls[number, start + openings[0] : end] = True
                elif is_trained and has_lead and first < len(turn):
                    replies[number, start + first] = True
        return calls.to(labels.device), replies.to(labels.device)


def action_log_chances(of_label: Tensor, of_call: Tensor, calls: Tensor, replies: Tensor) -> Tensor:
    """By token, from the log-chances of its label and of opening a call. Any wording will do for a reply."""
    return of_label * calls + torch.log(-torch.expm1(of_call.masked_fill(~replies, -torch.inf) - _NEVER_SURE))
