"""A domain over the rows of a SQLite file.

    turnwright preview examples/music_store.py:store --model none

MUSIC_DB names a database with the tables of music_store.sql, such as the Chinook sample database. Without it,
that script's few made-up rows are used. The file is only read: tools work on each conversation's own copy.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from turnwright import Actor, Domain, Hints, State, ToolError

TABLES = ("Artist", "Album", "Track", "Customer", "Invoice", "InvoiceLine")


def read_rows() -> dict:
    """Each table as {primary key: row}."""
    path = os.environ.get("MUSIC_DB")
    with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro" if path else ":memory:", uri=True)) as sql:
        if not path:
            sql.executescript(Path(__file__).with_suffix(".sql").read_text("utf-8"))
        sql.row_factory = sqlite3.Row
        return {name: {row[0]: dict(row) for row in sql.execute(f"SELECT * FROM {name}")} for name in TABLES}


store = Domain(
    "music_store",
    state=read_rows,
    policy="You help the customers of a digital music store. Identify a customer by email address before you use "
    "their account, and get their agreement before you charge them.",
    now="2026-01-12",
    actor=Actor(table="Customer", knows=["Email"]),
    hints=Hints(hidden=["album_id", "track_id"], currency="$"),
    unchecked="You help the customers",
)


@store.tool(login=True, cites="Identify a customer")
def find_customer(db: State, email: str) -> dict:
    """Identify a customer by email address."""
    for customer in db["Customer"].where(Email=email):
        return {"customer_id": customer["CustomerId"], "first_name": customer["FirstName"]}
    raise ToolError("No customer has that email address.")


@store.tool
def list_invoices(db: State, customer_id: int) -> list[dict]:
    """List a customer's invoices."""
    invoices = db["Invoice"].where(CustomerId=customer_id)
    return [{"invoice_id": i["InvoiceId"], "date": i["InvoiceDate"][:10], "total": i["Total"]} for i in invoices]


@store.tool
def get_invoice(db: State, invoice_id: int) -> dict:
    """Get an invoice with the tracks that were bought."""
    invoice = db["Invoice"][invoice_id]
    tracks = [db["Track"][line["TrackId"]] for line in db["InvoiceLine"].where(InvoiceId=invoice_id)]
    return {
        "invoice_id": invoice_id,
        "customer_id": invoice["CustomerId"],
        "total": invoice["Total"],
        "tracks": [{"track_id": track["TrackId"], "name": track["Name"]} for track in tracks],
    }


@store.tool(public=True)
def search_albums(db: State, title: str) -> list[dict]:
    """Find albums by their exact title."""
    albums = db["Album"].where(Title=title)
    return [{"album_id": a["AlbumId"], "title": title, "artist": db["Artist"][a["ArtistId"]]["Name"]} for a in albums]


@store.tool(public=True)
def list_tracks(db: State, album_id: int) -> list[dict]:
    """List an album's tracks."""
    tracks = db["Track"].where(AlbumId=album_id)
    return [{"track_id": t["TrackId"], "name": t["Name"], "price": t["UnitPrice"]} for t in tracks]


@store.tool(confirm=True, cites="get their agreement")
def buy_track(db: State, customer_id: int, track_id: int) -> dict:
    """Buy one track, on a new invoice."""
    price = db["Track"][track_id]["UnitPrice"]
    invoice_id, line_id = max(db["Invoice"]) + 1, max(db["InvoiceLine"]) + 1
    db["Invoice"][invoice_id] = {
        "InvoiceId": invoice_id,
        "CustomerId": db["Customer"][customer_id]["CustomerId"],
        "InvoiceDate": db.today.isoformat(),
        "Total": price,
    }
    db["InvoiceLine"][line_id] = {"InvoiceLineId": line_id, "InvoiceId": invoice_id, "TrackId": track_id}
    return {"invoice_id": invoice_id, "total": price}


@store.tool
def update_phone(db: State, customer_id: int, phone: str) -> dict:
    """Change a customer's phone number."""
    db["Customer"][customer_id]["Phone"] = phone
    return {"phone": phone}
