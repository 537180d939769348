"""Tools that return JSON as text."""

import json

from turnwright import Domain

NAMES = "Glass Paper Metal Cork Wool Cans Wood Tiles Rope Foam Clay Sand".split()
BINS = {f"B{n}": {"bin_id": f"B{n}", "name": name, "status": "open"} for n, name in enumerate(NAMES, 1041)}
domain = Domain("texts", {"bins": BINS})


@domain.tool
def find_bin(db, name: str) -> str:
    """Find a bin by its name."""
    found = [one for one in db["bins"].values() if one["name"] == name]
    return json.dumps(dict(found[0]) if found else {"error": "No such bin."})


@domain.tool
def get_bin(db, bin_id: str) -> str:
    """Get a bin's details."""
    return json.dumps(dict(db["bins"][bin_id]))


@domain.tool
def close_bin(db, bin_id: str) -> str:
    """Close a bin."""
    if db["bins"][bin_id]["status"] != "open":
        return json.dumps({"error": "It is already closed."})
    db["bins"][bin_id]["status"] = "closed"
    return json.dumps(dict(db["bins"][bin_id]))
