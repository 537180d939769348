"""A small domain, and a stand-in for the model that writes its profile. No model is behind the replies."""

import json

from turnwright import Domain, ToolError

POLICY = """You work for a pottery studio. Identify the member by email first.
Get the member's agreement before you cancel. A booking marked as a gift can't be cancelled. Be kind."""
COURSES = ["Wheel Basics", "Raku Firing", "Glaze Lab", "Slab Building"]


def state():
    members = {f"M{n}00": {"member_id": f"M{n}00", "email": f"member{n}@example.org"} for n in range(11, 51)}
    bookings = {
        f"B{n}{k}7": {
            "booking_id": f"B{n}{k}7",
            "member_id": f"M{n}00",
            "course": COURSES[(n + k) % 4],
            "price": 20 + n + 7 * k,
            "gift": k == 2,
            "status": "booked",
        }
        for n in range(11, 51)
        for k in range(3)
    }
    return {"members": members, "bookings": bookings}


def studio(cancel_text="Cancel a booking."):
    domain = Domain("studio", state, POLICY, synthetic=True)

    @domain.tool
    def whois(db, email: str) -> dict:
        """Find a member."""
        return db["members"].where(email=email)[0]

    @domain.tool
    def agenda(db, member_id: str) -> list:
        """A member's bookings."""
        return db["bookings"].where(member_id=member_id)

    def scrap(db, booking_ids: list[str], note: str) -> dict:
        for key in booking_ids:
            if db["bookings"][key]["status"] != "booked":
                raise ToolError("It is cancelled already.")
            db["bookings"][key] |= {"status": "cancelled", "note": note}
        return {"refund": sum(db["bookings"][key]["price"] for key in booking_ids)}

    scrap.__doc__ = cancel_text
    domain.tool(scrap)

    @domain.tool
    def escalate(summary: str) -> str:
        """Pass the member to a person."""
        return "Passed on."

    return domain


CANCEL = """
def want(me):
    mine = rows("bookings", member_id=me["id"], status="booked")
    chosen = random.sample(mine, min(len(mine), random.choice([1, 1, 2]))) or skip()
    names, note = [b["course"] for b in chosen], random.choice(["moving away", "double booked"])
    it = listing(names)
    if random.random() < 0.3:
        ask({"courses": names}, f"Please cancel {it}.", f"I can't make {it}.", f"Take me off {it}.")
        if_asked({"note": note}, f"Put {note}.")
    else:
        ask({"courses": names, "note": note}, f"Cancel {it}: {note}.", f"Drop {it}, {note}.", f"Unbook {it} ({note}).")

def solve(facts, login):
    mine = call("agenda", member_id=login["member_id"])
    chosen = [one([b for b in mine if b["course"] == name]) for name in facts["courses"]]
    ids = [b["booking_id"] for b in chosen]
    if any(b["gift"] for b in chosen):
        refuse("scrap", {"booking_ids": ids, "note": ""}, "A gift booking stays as it is, sorry.")
    note = facts.get("note") or inquire("What shall I note as the reason?")["note"]
    propose(f"I'll cancel {listing(ids)}, for a refund of ${sum(b['price'] for b in chosen)}.")
    report(f"Cancelled. You get ${call('scrap', booking_ids=ids, note=note)['refund']} back.")
"""
DEAREST = """
def want(me):
    word = random.choice(["dearest", "cheapest"])
    ask({"rank": word}, f"Which is my {word} course?", f"What's my {word} course?", f"Name my {word} course.")

def solve(facts, login):
    top = best(call("agenda", member_id=login["member_id"]), lambda b: b["price"], facts["rank"] == "dearest")
    report(f"That is {top['course']}, at ${top['price']}.", answer=[top["course"]])
"""
COMPLAIN = """
def want(me):
    thing = random.choice(["kiln", "parking", "heating", "music", "coffee"])
    ask({"thing": thing}, f"The {thing} is awful.", f"I must complain about the {thing}.", f"Fix the {thing}!")

def solve(facts, login):
    call("escalate", summary=computed(f"The member complains about the {facts['thing']}."))
    report("A colleague will take over from here.")
"""
RULE = """
def rule(tool, args, user_id):
    if any((get("bookings", key) or {}).get("gift") for key in args["booking_ids"]):
        return "A gift can't be cancelled."
"""
TESTS = {
    "agenda": "def test(me):\n    call('agenda', member_id=me['id'])",
    "scrap": "def test(me):\n    call('scrap', booking_ids=[pick('bookings')['booking_id']], note='')",
    "escalate": "def test(me):\n    call('escalate', summary='Help')",
}
JOBS = {"cancel": (CANCEL, ["agenda", "scrap"]), "dearest": (DEAREST, ["agenda"]), "complain": (COMPLAIN, ["escalate"])}


def block(code):
    return f"Here it is.\n```python\n{code.strip()}\n```"


def setting(name, effect, **login):
    filled = [{"parameter": parameter, "field": field} for parameter, field in login.items()]
    return {"name": name, "effect": effect, "does": "do it", "confirm": False, "public": False, "login": filled}


def asked_for(body):
    """The keys of the JSON that is wanted, and the question."""
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
    return [*schema.get("properties", ())], body["messages"][1]["content"]


def author(body):
    keys, question = asked_for(body)
    if "actor" in keys:
        tools = [setting("whois", "login", email="email"), setting("agenda", "read"), setting("scrap", "write")]
        tools.append(setting("escalate", "handoff"))
        return json.dumps({"actor": "members", "tools": [one for one in tools if f"- {one['name']}:" in question]})
    if "fields" in keys:
        return json.dumps({key: [] for key in keys})
    if "sentences" in keys:
        kinds = ["information", "login", "confirm", "restriction", "speech"]
        said = [{"name": str(number), "kind": kind, "tools": ["scrap"]} for number, kind in enumerate(kinds, 1)]
        return json.dumps({"sentences": said})
    if "jobs" in keys:
        return json.dumps({"jobs": [{"name": name, "job": name, "tools": job[1]} for name, job in JOBS.items()]})
    if "passed its tests" in question:
        return "GOOD"
    if "Write rule(" in question:
        return block(RULE)
    if "Write test(" in question:
        return block(next(code for name, code in TESTS.items() if f"- {name}:" in question))
    return block(next((code for name, (code, _) in JOBS.items() if f"job: {name}\n" in question), CANCEL))
