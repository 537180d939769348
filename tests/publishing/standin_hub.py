"""A stand-in for the Hub on loopback, with the routes that huggingface_hub uses to write and read a repository."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

import yaml

TOKEN = "stand-in-token-0123456789"
LICENCES = ("apache-2.0", "mit", "other")


@dataclass
class Repository:
    private: bool
    commits: list = field(default_factory=lambda: [{".gitattributes": b"*.parquet filter=lfs"}])
    tags: dict = field(default_factory=dict)

    @property
    def files(self):
        return self.commits[-1]

    def number(self, revision):
        return len(self.commits) - 1 if revision == "main" else self.tags.get(revision) or int(revision)


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.blobs, self.requests = {}, {}, []
        self.faults = {}  # by route: what its next requests get, as a status and headers, or None to go through

    def answer(self, path, body):
        if path == "/api/repos/create":
            made = json.loads(body)
            name = f"{made['type']}s/{made['organization']}/{made['name']}"
            self.repositories[name] = Repository(made["visibility"] == "private")
            return 200, {"url": f"{self.url}/{name.removeprefix('models/')}"}
        if path == "/api/validate-yaml":
            licence = _metadata(json.loads(body)["content"].encode()).get("license", "other")
            return (200, {}) if licence in LICENCES else (400, {"errors": [{"message": "unknown license"}]})
        if path.startswith("/blobs/"):
            self.blobs[hashlib.sha256(body).hexdigest()] = body
            return 200, {}
        if path.endswith(".git/info/lfs/objects/batch"):
            upload = {"actions": {"upload": {"href": f"{self.url}/blobs/new"}}}
            return 200, {
                "objects": [o | ({} if o["oid"] in self.blobs else upload) for o in json.loads(body)["objects"]]
            }
        parts = re.fullmatch(r"(?:/api)?(?:/(datasets|models))?/([^/]+/[^/]+)/?([^/]*)/?([^/]*)/?(.*)", path)
        kind, name, route, revision, rest = parts.groups() if parts else (None,) * 5
        if not (repository := self.repositories.get(f"{kind or 'models'}/{name}")):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        number = repository.number(revision or "main")
        files, sha = repository.commits[number], f"{number:040}"
        if route in ("", "revision"):
            card, siblings = _metadata(files.get("README.md", b"")), [{"rfilename": file} for file in files]
            return 200, {"id": name, "sha": sha, "private": repository.private, "cardData": card, "siblings": siblings}
        if route == "tree":
            return 200, [entry for entry in _entries(files) if entry["path"].startswith(f"{rest}/" if rest else "")]
        if route == "refs":
            tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": "0"} for tag in repository.tags]
            return 200, {"branches": [], "converts": [], "tags": tags}
        if route == "tag":
            repository.tags[json.loads(body)["tag"]] = number
            return 200, {}
        if route == "preupload":
            modes = {
                file["path"]: "lfs" if _is_large(file["path"]) else "regular" for file in json.loads(body)["files"]
            }
            return 200, {"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]}
        if route == "commit":
            repository.commits.append(self._committed(dict(files), body))
            return 200, {"commitUrl": f"{self.url}/{name}/commit/{number + 1:040}", "commitOid": f"{number + 1:040}"}
        if route == "resolve" and rest in files:
            return 200, files[rest], {"ETag": _git_id(files[rest]), "X-Repo-Commit": sha}
        return 404, {}, {"X-Error-Code": "EntryNotFound"}

    def _committed(self, files, body):
        for line in map(json.loads, body.splitlines()[1:]):
            value = line["value"]
            if line["key"] == "deletedFile":
                del files[value["path"]]
            else:
                is_large = line["key"] == "lfsFile"
                files[value["path"]] = self.blobs[value["oid"]] if is_large else base64.b64decode(value["content"])
        return files


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlparse(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(path)
        fault = next((queue.pop(0) for route, queue in hub.faults.items() if route in path and queue), None)
        if self.headers.get("Authorization") != f"Bearer {TOKEN}" and not path.startswith("/blobs/"):
            fault = 401, {}
        status, reply, *headers = (fault[0], {}, fault[1]) if fault else hub.answer(path, body)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(data)), **(headers[0] if headers else {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


def _is_large(name):
    return name.endswith((".parquet", ".safetensors"))


def _git_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _metadata(card):
    return yaml.safe_load(card.split(b"---\n")[1]) if card.startswith(b"---\n") else {}


def _entries(files):
    for folder in {name.rpartition("/")[0] for name in files} - {""}:
        yield {"type": "directory", "path": folder, "oid": "0"}
    for name, data in files.items():
        large = {"oid": "0", "lfs": {"size": len(data), "oid": hashlib.sha256(data).hexdigest(), "pointerSize": 130}}
        yield {"type": "file", "path": name, "size": len(data), "oid": _git_id(data)} | (
            large if _is_large(name) else {}
        )
