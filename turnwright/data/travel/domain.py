"""The travel agency's tools and rules."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field

from turnwright.domains.domain import Domain
from turnwright.domains.hints import Actor, Hints
from turnwright.domains.state import State
from turnwright.domains.tools import ToolError

Row = dict[str, Any]
MAX_NIGHTS, NOTICE_DAYS, MAX_BAGS = 14, 2, 3
BAG_FEE, UPGRADE_FEES = 40.0, {"premium": 180.0, "business": 640.0}

travel = Domain(
    "travel",
    state="db.json",
    policy="policy.md",
    now="2031-02-03T14:00",
    actor=Actor(table="travelers", knows=["membership_number", "last_name"]),
    hints=Hints(hidden=["hotel_id", "room_id"], currency="$"),
    synthetic=True,
    cites=["Identify the traveler", "need no identification", "wait for the traveler to agree", "State only"],
    unchecked="You are the assistant of Wayfare",
)


def _priced(db: State, room_id: str, check_in: date, check_out: date) -> Row:
    if not db.today <= check_in < check_out:
        raise ToolError("Check-in can't be in the past, and check-out must come after it.")
    total = round(db["rooms"][room_id]["nightly_price"] * (check_out - check_in).days, 2)
    return {"check_in_date": check_in.isoformat(), "check_out_date": check_out.isoformat(), "total": total}


def _booked_stay(db: State, stay_id: str) -> Any:
    stay = db["stays"][stay_id]
    if stay["status"] != "booked":
        raise ToolError(f"The stay is {stay['status']}.")
    return stay


@travel.tool(login=True)
def find_traveler(db: State, membership_number: str, last_name: str) -> Row:
    """Identify a traveler."""
    for traveler in db["travelers"].where(membership_number=membership_number.upper()):
        if traveler["last_name"].lower() == last_name.lower():
            return {"traveler_id": traveler["traveler_id"], "first_name": traveler["first_name"]}
    raise ToolError("No traveler matches.")


@travel.tool
def get_membership(db: State, traveler_id: str) -> Row:
    """Get a traveler's tier and miles."""
    traveler = db["travelers"][traveler_id]
    return {"membership_tier": traveler["tier"], "miles": traveler["miles"]}


@travel.tool(public=True)
def search_hotels(db: State, city: str) -> list[Row]:
    """List the hotels in a city."""
    return list(db["hotels"].where(city=city.strip().title()))


@travel.tool(public=True, questions={"nightly_price": ["how much is {it} per night"]})
def list_rooms(db: State, hotel_id: str) -> list[Row]:
    """List a hotel's kinds of room, with the price of a night."""
    rooms = db["rooms"].where(hotel_id=db["hotels"][hotel_id]["hotel_id"])
    return [{field: room[field] for field in ("room_id", "type", "nightly_price")} for room in rooms]


@travel.tool(confirm=True, phrases=["book {room_id} for {check_in} to {check_out}"])
def book_room(db: State, traveler_id: str, room_id: str, check_in: date, check_out: date) -> Row:
    """Book a room, which makes a stay."""
    dates, hotel = _priced(db, room_id, check_in, check_out), db["hotels"][db["rooms"][room_id]["hotel_id"]]
    stay_id, owner = db.new_id("ST", digits=5), db["travelers"][traveler_id]["traveler_id"]
    stay = {"stay_id": stay_id, "traveler_id": owner, "room_id": room_id, "hotel": hotel["name"], "city": hotel["city"]}
    db["stays"][stay_id] = stay | dates | {"status": "booked"}
    return {"stay_id": stay_id, "total": dates["total"]}


@travel.tool
def list_stays(db: State, traveler_id: str) -> list[Row]:
    """List a traveler's hotel stays."""
    stays = db["stays"].where(traveler_id=traveler_id)
    return [{field: stay[field] for field in ("stay_id", "city", "status")} for stay in stays]


@travel.tool(questions={"hotel": ["which hotel is {stay_id} at"]})
def get_stay(db: State, stay_id: str) -> Row:
    """Get a stay's hotel, dates and total."""
    return {field: value for field, value in db["stays"][stay_id].items() if field != "room_id"}


@travel.tool(confirm=True, phrases=["move {stay_id} to {check_in} through {check_out}"])
def move_stay(db: State, stay_id: str, check_in: date, check_out: date) -> Row:
    """Give a stay other dates. Its total follows the number of nights."""
    stay = _booked_stay(db, stay_id)
    stay.update(_priced(db, stay["room_id"], check_in, check_out))
    return {"stay_id": stay_id, "new_total": stay["total"]}


@travel.tool(confirm=True)
def cancel_stay(db: State, stay_id: str) -> Row:
    """Cancel a stay and refund it."""
    stay = _booked_stay(db, stay_id)
    stay["status"] = "cancelled"
    return {"stay_id": stay_id, "status": "cancelled", "refund": stay["total"]}


@travel.tool
def list_flights(db: State, traveler_id: str) -> list[Row]:
    """List a traveler's coming flights."""
    flights = db["flights"].where(traveler_id=traveler_id)
    return [{field: flight[field] for field in ("flight_id", "destination", "date")} for flight in flights]


@travel.tool(
    questions={"cabin": ["which cabin am I in on {flight_id}"], "airline": ["which airline is {flight_id} with"]}
)
def get_flight(db: State, flight_id: str) -> Row:
    """Get a flight's airline, cabin, seat preference and bags."""
    return dict(db["flights"][flight_id])


@travel.tool(phrases=["set my seat preference on {flight_id} to {seat}"])
def set_seat_preference(db: State, flight_id: str, seat: Literal["window", "aisle"]) -> Row:
    """Choose a window or an aisle seat, free of charge."""
    db["flights"][flight_id]["seat_preference"] = seat
    return {"flight_id": flight_id, "seat_preference": seat}


@travel.tool(confirm=True, phrases=["add {bags} of my bags to {flight_id}"])
def add_bags(db: State, flight_id: str, bags: Annotated[int, Field(ge=1, le=2)]) -> Row:
    """Add checked bags to a flight, for $40 each."""
    db["flights"][flight_id]["checked_bags"] += bags
    return {"flight_id": flight_id, "fee": BAG_FEE * bags}


@travel.tool(confirm=True, phrases=["upgrade {flight_id} to {cabin} class"])
def upgrade_flight(db: State, flight_id: str, cabin: Literal["premium", "business"]) -> Row:
    """Move a flight to a better cabin, for $180 to premium or $640 to business, less any earlier upgrade."""
    flight = db["flights"][flight_id]
    if UPGRADE_FEES[cabin] <= (paid := UPGRADE_FEES.get(flight["cabin"], 0)):
        raise ToolError(f"The flight is in {flight['cabin']} already.")
    flight["cabin"] = cabin
    return {"flight_id": flight_id, "cabin": cabin, "fee": UPGRADE_FEES[cabin] - paid}


@travel.rule(cites="Never act on another traveler's")
def own_stays_only(db: State, actor: str, stay_id: str) -> str | None:
    return "The stay is another traveler's." if db["stays"][stay_id]["traveler_id"] != actor else None


@travel.rule(cites="Never act on another traveler's")
def own_flights_only(db: State, actor: str, flight_id: str) -> str | None:
    return "The flight is another traveler's." if db["flights"][flight_id]["traveler_id"] != actor else None


@travel.rule("book_room", "move_stay", cites="14 nights at most")
def not_too_long(db: State, check_in: str, check_out: str) -> str | None:
    nights = (date.fromisoformat(check_out) - date.fromisoformat(check_in)).days
    return f"A stay lasts {MAX_NIGHTS} nights at most." if nights > MAX_NIGHTS else None


@travel.rule("move_stay", "cancel_stay", cites="until 2 days before check-in")
def enough_notice(db: State, stay_id: str) -> str | None:
    days = (date.fromisoformat(db["stays"][stay_id]["check_in_date"]) - db.today).days
    return f"Check-in is less than {NOTICE_DAYS} days away." if days < NOTICE_DAYS else None


@travel.rule("add_bags", cites="3 checked bags")
def within_the_allowance(db: State, flight_id: str, bags: int) -> str | None:
    return f"A flight allows {MAX_BAGS} bags." if db["flights"][flight_id]["checked_bags"] + bags > MAX_BAGS else None


@travel.rule("upgrade_flight", cites="A basic fare")
def not_a_basic_fare(db: State, flight_id: str) -> str | None:
    return "A basic fare can't be upgraded." if db["flights"][flight_id]["cabin"] == "basic" else None
