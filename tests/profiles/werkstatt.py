"""A repair shop whose names say nothing in English, and the glossary that its owner would write."""

import random

from turnwright import Actor, Domain, ToolError

GLOSSARY = {
    "tools": {
        "op1": {"verb": "find", "object": "customer", "action": "search"},
        "op2": {"verb": "list", "object": "repairs", "action": "read"},
        "op3": {"verb": "get", "object": "repair", "action": "read"},
        "op4": {"verb": "cancel", "object": "repair", "action": "remove"},
    },
    "fields": {
        "kunden": {"noun": "customer"},
        "auftraege": {"noun": "repair", "label": "repairs"},
        "knr": {"role": "id", "noun": "customer"},
        "anr": {"role": "id", "noun": "repair"},
        "post": {"label": "email address", "format": "email"},
        "was": {"role": "name", "label": "title"},
        "preis": {"role": "money", "label": "price"},
        "stand": {"role": "status", "label": "status"},
    },
}
_WORK = ["Brake Service", "New Chain", "Wheel Truing", "Gear Tuning", "Fork Overhaul"]


def _data():
    rng = random.Random(0)
    kunden = {f"K{n}": {"knr": f"K{n}", "post": f"rider{n}@example.com"} for n in range(100, 112)}
    auftraege = {}
    for knr in kunden:
        for was in rng.sample(_WORK, 3):
            anr = f"A{7000 + len(auftraege)}"
            preis = rng.randrange(2000, 9000) / 100
            auftraege[anr] = {"anr": anr, "knr": knr, "was": was, "preis": preis, "stand": "open"}
    return {"kunden": kunden, "auftraege": auftraege}


def werkstatt(**settings):
    domain = Domain("werkstatt", _data, actor=Actor(table="kunden", knows=["post"]), synthetic=True, **settings)

    @domain.tool(login=True)
    def op1(db, post: str):
        """Kunden finden."""
        if not (found := db["kunden"].where(post=post)):
            raise ToolError("Unbekannt.")
        return {"knr": found[0]["knr"]}

    @domain.tool
    def op2(db, knr: str):
        """Auftraege auflisten."""
        return [{"anr": one["anr"], "was": one["was"]} for one in db["auftraege"].where(knr=db["kunden"][knr]["knr"])]

    @domain.tool
    def op3(db, anr: str):
        """Einen Auftrag lesen."""
        return db["auftraege"][anr] | {"dauer": 3}

    @domain.tool
    def op4(db, anr: str):
        """Einen Auftrag stornieren."""
        if db["auftraege"][anr]["stand"] != "open":
            raise ToolError("The repair is no longer open.")
        db["auftraege"][anr]["stand"] = "cancelled"
        return db["auftraege"][anr]

    return domain
