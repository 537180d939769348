"""Stand-ins for the models that GRPO and distillation sample from and score with."""

import json
import re
from contextvars import ContextVar
from pathlib import Path
from unittest.mock import patch

import torch
from aiohttp import web
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from standins.models import says
from standins.server import StandInServer
from turnwright.schemas.training_settings import SETTINGS
from turnwright.simulators.script import planned_move
from turnwright.simulators.user import User
from turnwright.training.on_policy.rollouts import RolloutSampler
from turnwright.training.on_policy.task_player import TaskPlayer
from turnwright.training.on_policy.token_models import Sampled
from turnwright.training.on_policy.turn_format import TurnFormat, tools_of
from turnwright.training.trainer_setup import StartingModel

_rollout = ContextVar("rollout")


class PlannedPolicy:
    """Follows the plan, and writes by the character, as no tokenizer would. No model is behind it.

    `slip(number, rollout)` may give the turn that the numbered rollout takes in place of the plan's. Each sampled token
    has the log-probability `logprob(number, rollout)`, and `scoring(tokens, place)` scores a given one.
    """

    by_character = is_scripted = True

    def __init__(self, model, slip=lambda *_: None, logprob=lambda *_: -0.5, scoring=lambda *_: -1.0):
        self.form = TurnFormat(StartingModel(SETTINGS["sft"](model=model, out="unused")).renderer, 8192)
        self.slip, self.logprob, self.scoring, self.decode = slip, logprob, scoring, self.form.renderer.decode
        self.rollouts, self.written, self.scored = [], [], []

    async def played(self, task_set, task, method="grpo", teacher=None, stored=None, progress=0, **settings):
        """`teacher` is the setting, or else a stand-in for the model that it names."""
        name, teacher = (teacher, None) if isinstance(teacher, str | None) else ("model", teacher)
        settings = SETTINGS[method](
            model="unused", out="unused", **{"group_size": 3, "teacher": name, "max_failed_turns": None} | settings
        )
        self.player = TaskPlayer(self.form, settings, task_set, User(), stored=stored, is_scripted=self.is_scripted)
        with self.watching():
            return await self.player.played(task, self, teacher, 0, progress)

    def watching(self):
        reply = RolloutSampler._reply

        async def watched(sampler, rollout, *more):
            _rollout.set(rollout)
            return await reply(sampler, rollout, *more)

        return patch.object(RolloutSampler, "_reply", watched)

    async def sample(self, prompt, cap, seed, conversation):
        rollout, renderer = _rollout.get(), self.form.renderer
        self.rollouts += [rollout] * all(rollout is not one for one in self.rollouts)
        number, episode = [one is rollout for one in self.rollouts].index(True), rollout.episode
        move = planned_move(episode.now)
        turn = self.slip(number, rollout) or says(move.line.text).model_copy(update={"tool_calls": move.calls})
        if episode.reader and not move.calls:
            episode.reader.knows(move.message())
        text = renderer.turn(episode.messages, turn, tools_of(episode))[1].removesuffix("<|im_end|>")
        tokens = [token for piece in (text if self.by_character else [text]) for token in renderer.encode(piece)]
        self.written.append((number, tokens := tokens + [*renderer.stop_tokens] * (turn.name != "cut")))
        return Sampled(tokens, [self.logprob(number, rollout)] * len(tokens))

    async def score(self, tokens, places, conversation):
        self.scored.append((tokens, [*places]))
        return [self.scoring(tokens, place) for place in places]


def trained(row):
    return [token for token, on in zip(row.tokens, row.mask, strict=True) if on]


def plain_logprobs(model, tokens):
    """Of each token but the first, by transformers alone."""
    tokens = torch.tensor(tokens)
    return model(tokens[None]).logits[0, :-1].log_softmax(-1).gather(1, tokens[1:, None])[:, 0]


class StandInVllm(StandInServer):
    """The routes that training uses, as vLLM 0.35 answers them. Its replies ask for an email or log in, at random.

    With `serves`, it is a teacher of that name, and the model really scores each prompt.
    """

    def __init__(self, model, takes_adapters=True, serves=None, scores=True):
        super().__init__(models=[serves] if serves else [])
        self.tokenizer, self.takes_adapters = AutoTokenizer.from_pretrained(model), takes_adapters
        self.model = AutoModelForCausalLM.from_pretrained(model).requires_grad_(False) if serves and scores else None
        self.adapters, self.sampled = [], 0

    async def _listen(self):
        app = web.Application()
        app.add_routes([web.get("/v1/models", self._list), web.post("/v1/completions", self._complete)])
        app.add_routes([web.post("/v1/{way:load|unload}_lora_adapter", self._adapter)] * self.takes_adapters)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]

    async def _adapter(self, request):
        body = await request.json()
        self.models = [body["lora_name"]] * (request.match_info["way"] == "load")
        for _ in self.models:
            saved = load_file(Path(body["lora_path"], "adapter_model.safetensors"))
            self.adapters.append({name: weight.clone() for name, weight in saved.items()})
        return web.Response(text="Success")

    async def _complete(self, request):
        self.requests.append(body := await request.json())
        assert [body["model"]] == self.models and body["max_tokens"] >= 1
        if isinstance(prompt := body["prompt"], str):
            prompt = self.tokenizer.encode(prompt, add_special_tokens=body.get("add_special_tokens", True))
        email = re.search(r"[\w.]+@[\w.]+\w", self.tokenizer.decode(prompt))
        call = json.dumps({"name": "find_member", "arguments": {"email": email and email[0]}})
        text = f"<tool_call>{call}</tool_call>" if body.get("seed", 1) % 4 == 0 else "What is your email address?"
        self.sampled += len(tokens := self.tokenizer.encode(text) + body.get("stop_token_ids", []))
        choice = dict.fromkeys(["token_ids", "prompt_token_ids", "logprobs", "prompt_logprobs"])
        if body.get("return_token_ids"):
            choice |= {"token_ids": tokens, "prompt_token_ids": prompt}
        if body.get("logprobs") is not None:
            choice["logprobs"] = {"token_logprobs": [-7.0] * len(tokens)}
        if body.get("prompt_logprobs") is not None and self.model:
            scores = zip(prompt[1:], plain_logprobs(self.model, prompt).tolist(), strict=True)
            choice["prompt_logprobs"] = [None, *({token: {"logprob": score, "rank": 1}} for token, score in scores)]
        return web.json_response({"choices": [choice]})
