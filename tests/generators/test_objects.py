"""Arguments that are objects: alternatives, and two of one kind."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field

import turnwright
from turnwright import Domain


class Place(BaseModel):
    street: str
    city: str


class Mail(BaseModel):
    via: Literal["mail"]
    email: str


class Call(BaseModel):
    via: Literal["call"]
    phone: str


def arguments_of(function):
    domain = Domain("errands")
    domain.tool(function, acts=True)
    rows = turnwright.preview(domain, n=12, kinds="direct", model="none", embedding_model="none")["conversations"]
    calls = [call["function"] for row in rows for message in row["messages"] for call in message["tool_calls"]]
    assert len(calls) >= 12
    return [json.loads(call["arguments"]) for call in calls]


def test_each_alternative_is_used_with_its_own_fields():
    def send_reminder(channel: Annotated[Mail | Call, Field(discriminator="via")]) -> dict:
        return {"sent": True}

    channels = [arguments["channel"] for arguments in arguments_of(send_reminder)]
    assert {(one["via"], *one.keys() - {"via"}) for one in channels} == {("mail", "email"), ("call", "phone")}


def test_two_objects_of_one_kind_differ():
    def book_courier(collect: Place, deliver: Place) -> dict:
        return {"booked": True}

    assert all(one["collect"]["street"] != one["deliver"]["street"] for one in arguments_of(book_courier))
