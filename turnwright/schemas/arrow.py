"""The Parquet columns of each folder of a run.

The schemas are explicit, so a column that is all null in one shard keeps its type. Open-ended JSON is text: in a
struct column, rows would gain each other's keys, and loaders would retype floats and dates.
"""

import pyarrow as pa

from turnwright.schemas.manifest import Folder

_TEXT = pa.string()
_TEXTS = pa.list_(_TEXT)

_FUNCTION = pa.struct({"name": _TEXT, "arguments": _TEXT})
_TOOL_CALL = pa.struct({"id": _TEXT, "type": _TEXT, "function": _FUNCTION})
_MESSAGE = pa.struct(
    {
        "role": _TEXT,
        "content": _TEXT,
        "reasoning": _TEXT,
        "tool_calls": pa.list_(_TOOL_CALL),
        "tool_call_id": _TEXT,
        "name": _TEXT,
        "author": _TEXT,
        "train": pa.bool_(),
        "reasoning_author": _TEXT,
        "original": _TEXT,
        "reading": _TEXT,
    }
)
_ACT = pa.struct(
    {"turn": pa.int32(), "kind": _TEXT, "request": pa.int32(), "facts": _TEXTS, "reader": _TEXT, "not_run": _TEXTS}
)
_FINDING = pa.struct({"turn": pa.int32(), "check": _TEXT, "severity": _TEXT, "blame": _TEXT, "message": _TEXT})

_TRAJECTORY = {
    "id": _TEXT,
    "task_id": _TEXT,
    "domain": _TEXT,
    "kinds": _TEXTS,
    "tools": _TEXT,
    "messages": pa.list_(_MESSAGE),
    "acts": pa.list_(_ACT),
    "findings": pa.list_(_FINDING),
    "results": _TEXT,
    "language": _TEXT,
}
_TASK = {
    "id": _TEXT,
    "index": pa.int64(),
    "domain": _TEXT,
    "scenario": _TEXT,
    "kinds": _TEXTS,
    "persona": _TEXT,
    "spec": _TEXT,
}
_PREFERENCE = {
    "id": _TEXT,
    "task_id": _TEXT,
    "domain": _TEXT,
    "tools": _TEXT,
    "prompt": pa.list_(_MESSAGE),
    "chosen": pa.list_(_MESSAGE),
    "rejected": pa.list_(_MESSAGE),
    "findings": pa.list_(_FINDING),
}

ARROW_SCHEMAS: dict[Folder, pa.Schema] = {
    "trajectories": pa.schema(_TRAJECTORY),
    "tasks": pa.schema(_TASK),
    "preferences": pa.schema(_PREFERENCE),
    "rejected": pa.schema({**_TRAJECTORY, "reason": _TEXT, "matched": _TEXT, "similarity": pa.float64()}),
}
