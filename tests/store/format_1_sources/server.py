"""A stand-in MCP server over stdio, which keeps notes in memory."""

import json
import sys

notes = [{"note_id": f"N{n}", "title": title} for n, title in enumerate(("Groceries", "Taxes", "Holiday"), 101)]
ONE = {"type": "object", "properties": {"note_id": {"type": "string"}}, "required": ["note_id"]}
TOOLS = [
    {"name": "list_notes", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "delete_note", "inputSchema": ONE},
]


def call(name, arguments):
    found = [note for note in notes if name == "list_notes" or note["note_id"] == arguments["note_id"]]
    if name == "delete_note" and found:
        notes.remove(found[0])
    return {"content": [{"type": "text", "text": json.dumps(found or "No such note.")}], "isError": not found}


for line in sys.stdin:
    if "id" not in (request := json.loads(line)):
        continue
    given = request.get("params") or {}
    if request["method"] == "initialize":
        info = {"serverInfo": {"name": "notes", "version": "1"}, "capabilities": {"tools": {}}}
        reply = {"result": info | {"protocolVersion": given["protocolVersion"]}}
    elif request["method"] == "tools/list":
        reply = {"result": {"tools": TOOLS}}
    elif request["method"] == "tools/call":
        reply = {"result": call(given["name"], given.get("arguments"))}
    else:
        reply = {"error": {"code": -32601, "message": "Unknown method."}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
