"""A stand-in for the `vllm` executable. No model is behind it: it hands each draft back with a word in front.

It notes each start in the folder $STANDIN_VLLM. There, the file `fail` makes it fail as vLLM does without memory,
and `die` makes it die at its next paraphrase. Like vLLM, it has a second process, which does not end by itself.

It refuses what vLLM 0.35's source refuses: memory that another server holds or is still measuring, more sequences than
Qwen3.5-27B's cache has recurrent states for, tools without a parser, and adapters without their flags.
"""

import json
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

FAILURE = """\
(EngineCore pid=7) ERROR 01-01 00:00:00 [core.py:1] Traceback (most recent call last):
(EngineCore pid=7) ERROR 01-01 00:00:00 [core.py:1] torch.OutOfMemoryError: CUDA out of memory. Tried 2 GiB
(APIServer pid=6) RuntimeError: Engine core initialization failed. See root cause above. Failed core proc(s): {}
"""


adapters = []


def flag(name, default=None):
    return dict(pairwise(sys.argv)).get(name, default)  # the last one counts


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def refusal(earlier):
    share = float(flag("--gpu-memory-utilization", 1))
    others = [start for start in earlier if start["gpus"] == gpus and is_alive(start["pids"][0])]
    if any(not (folder / f"ready-{start['pids'][0]}").exists() for start in others):
        return "AssertionError: Error in memory profiling."
    if share + sum(start["share"] for start in others) > 1:
        return FAILURE
    if flag("--max-lora-rank", "16") not in "1 8 16 32 64 128 256 320 512".split():
        return "vllm serve: error: argument --max-lora-rank: invalid choice"
    # On an 80 GB card. A block holds the states of 16 layers, each 48 heads of 128 by 128 numbers in 32 bits.
    blocks = int((80 * share - 51.8 - 2) * 2**30 / (16 * 48 * 128 * 128 * 4))
    if "Qwen3.5-27B" in flag("serve") and (sequences := int(flag("--max-num-seqs", 1024))) > blocks:
        return f"ValueError: max_num_seqs ({sequences}) exceeds available Mamba cache blocks ({blocks})."
    return FAILURE if (folder / "fail").exists() else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"data": [{"id": name} for name in (flag("--served-model-name"), *adapters)]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("lora_adapter"):
            self.change_adapter(body)
        elif body["model"] not in (flag("--served-model-name"), *adapters):
            self.answer({"error": {"message": f"The model `{body['model']}` does not exist."}}, 404)
        elif body.get("tools") and not ("--enable-auto-tool-choice" in sys.argv and flag("--tool-call-parser")):
            self.answer({"error": {"message": '"auto" tool choice requires --enable-auto-tool-choice'}}, 400)
        elif self.path == "/v1/completions":
            (folder / "sampled").write_text(body["model"])
            self.answer(
                {"choices": [{"token_ids": body["stop_token_ids"][:1], "logprobs": {"token_logprobs": [-1.0]}}]}
            )
        else:
            self.chat(body)

    def change_adapter(self, body):
        is_allowed = os.environ.get("VLLM_ALLOW_RUNTIME_LORA_UPDATING") == "True" and "--enable-lora" in sys.argv
        if "lora_path" in body:
            rank = json.loads(Path(body["lora_path"], "adapter_config.json").read_text())["r"]
            is_allowed &= rank <= int(flag("--max-lora-rank", 16))
        adapters[:] = [body["lora_name"]] if is_allowed and "lora_path" in body else []
        self.answer({}, 200 if is_allowed else 404)

    def chat(self, body):
        _, asks, draft = body["messages"][-1]["content"].partition("Paraphrase: ")
        if asks and (folder / "die").exists():
            if not (folder / "die").read_text():  # with any text, it dies in every life
                (folder / "die").unlink()
            print("RuntimeError: CUDA error: an illegal memory access", flush=True)
            os._exit(1)
        message = {"role": "assistant", "content": f"Well. {draft}"}
        self.answer({"choices": [{"message": message, "finish_reason": "stop"}]})

    def answer(self, body, status=200):
        has_key = self.headers["Authorization"] == f"Bearer {os.environ['VLLM_API_KEY']}"
        self.send_response(status if has_key or self.path == "/health" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    folder = Path(os.environ.get("STANDIN_VLLM", "/tmp"))
    engine = subprocess.Popen(["sleep", "300"])
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES")
    with (folder / "starts").open("a+") as starts:
        starts.seek(0)
        problem = refusal([*map(json.loads, starts.readlines())])
        start = {"pids": [os.getpid(), engine.pid], "words": sys.argv[1:], "gpus": gpus}
        print(json.dumps(start | {"share": float(flag("--gpu-memory-utilization", 1))}), file=starts)
    if problem:
        sys.exit(problem)
    time.sleep(0.05)  # loading its weights
    (folder / f"ready-{os.getpid()}").touch()
    ThreadingHTTPServer((flag("--host"), int(flag("--port"))), Handler).serve_forever()
