"""The library's tools and rules."""

from datetime import date, timedelta
from typing import Any

from turnwright.domains.domain import Domain
from turnwright.domains.hints import Actor
from turnwright.domains.state import State
from turnwright.domains.tools import ToolError

library = Domain(
    "library",
    state="db.json",
    policy="You help library members. Identify the member by email before you use their account. "
    "Get their agreement before you reserve a book. A loan can be renewed twice at most.",
    now="2031-02-03",
    actor=Actor(table="members", knows=["email"]),
    synthetic=True,
    unchecked="You help library members.",
)


@library.tool(login=True, cites="Identify the member by email")
def find_member(db: State, email: str) -> dict[str, Any]:
    """Identify a member."""
    for member in db["members"].where(email=email.lower()):
        return {"member_id": member["member_id"], "name": member["name"]}
    raise ToolError("No member has that email.")


@library.tool
def list_loans(db: State, member_id: str) -> list[dict[str, Any]]:
    """List a member's loans."""
    loans = db["loans"].where(member_id=db["members"][member_id]["member_id"])
    return [{key: loan[key] for key in ("loan_id", "title", "due", "renewals")} for loan in loans]


@library.tool(public=True)
def search_books(db: State, title: str) -> list[dict[str, Any]]:
    """Find books by title."""
    return [book for book in db["books"].values() if title and title.lower() in book["title"].lower()][:5]


@library.tool
def renew_loan(db: State, loan_id: str) -> dict[str, Any]:
    """Extend a loan by two weeks."""
    loan = db["loans"][loan_id]
    loan["due"] = (date.fromisoformat(loan["due"]) + timedelta(weeks=2)).isoformat()
    loan["renewals"] += 1
    return {"loan_id": loan_id, "due": loan["due"]}


@library.tool(confirm=True, cites="Get their agreement")
def reserve_book(db: State, member_id: str, book_id: str) -> dict[str, Any]:
    """Hold a copy for a member."""
    book, member = db["books"][book_id], db["members"][member_id]
    if not book["copies"] or book_id in member["reserved"]:
        raise ToolError("No copy is free, or the member already holds one.")
    book["copies"] -= 1
    member["reserved"].append(book_id)
    return {"book_id": book_id, "pickup_deadline": (db.today + timedelta(weeks=1)).isoformat()}


@library.rule("renew_loan", cites="renewed twice at most")
def two_renewals_at_most(db: State, loan_id: str) -> str | None:
    return "The loan has been renewed twice already." if db["loans"][loan_id]["renewals"] >= 2 else None
