"""The help desk's tools and rules."""

from datetime import date
from typing import Any, Literal

from turnwright.domains.domain import Domain
from turnwright.domains.hints import Actor, Hints
from turnwright.domains.state import State
from turnwright.domains.tools import ToolError

Row = dict[str, Any]
Priority = Literal["low", "normal", "high", "urgent"]
Service = Literal["VPN", "Wi-Fi", "Payroll", "Intranet", "Printing"]
REOPEN_DAYS = 14

PROBLEMS = [
    "Docking station is not detected",
    "Camera stays black in meetings",
    "Keyboard repeats letters",
    "Cannot open the finance share",
    "Headset crackles on calls",
    "Calendar invites never arrive",
    "Screen goes dark on battery",
    "Scanner sends empty files",
    "Badge reader rejects my card",
    "Spreadsheet macros are blocked",
]
UPDATES = [
    "It happened again this morning",
    "Restarting did not help",
    "Two colleagues now have the same problem",
    "It only happens when I work from home",
    "I am at my desk all afternoon if someone can come by",
    "This is now blocking my work",
]

helpdesk = Domain(
    "helpdesk",
    state="db.json",
    policy="policy.md",
    now="2031-02-03T09:15",
    actor=Actor(table="employees", knows=["email"]),
    hints=Hints(hidden=["device_id", "app_id"]),
    synthetic=True,
    cites=["Identify the employee", "need no identification", "wait for the employee to agree"],
    unchecked=[
        "You are the IT help desk assistant",
        "one open ticket at urgent priority",  # a rule guards raising a priority, but not reopening an urgent ticket
        "Never ask for a password",
    ],
)


def _brief(rows: list[Row], *fields: str) -> list[Row]:
    return [{field: row[field] for field in fields} for row in rows]


def _open_ticket(db: State, ticket_id: str) -> Any:
    ticket = db["tickets"][ticket_id]
    if ticket["status"] == "closed":
        raise ToolError("The ticket is closed.")
    return ticket


@helpdesk.tool(login=True)
def identify_employee(db: State, email: str) -> Row:
    """Identify an employee by work email."""
    for employee in db["employees"].where(email=email.strip().lower()):
        return {"employee_id": employee["employee_id"], "name": employee["name"]}
    raise ToolError("No employee has that email address.")


@helpdesk.tool(
    public=True,
    questions={"status": ["what's the status of the {service} service", "how is the {service} service doing"]},
)
def get_service_status(db: State, service: Service) -> Row:
    """Get a company service's status and its next maintenance date."""
    return dict(db["services"][service])


@helpdesk.tool
def list_tickets(db: State, employee_id: str) -> list[Row]:
    """List an employee's tickets."""
    return _brief(db["tickets"].where(employee_id=employee_id), "ticket_id", "title", "status")


@helpdesk.tool(questions={"assignee": ["who is working on {ticket_id}", "who is {ticket_id} assigned to"]})
def get_ticket(db: State, ticket_id: str) -> Row:
    """Get a ticket's priority, assignee, dates and comments."""
    return dict(db["tickets"][ticket_id])


@helpdesk.tool(examples={"title": PROBLEMS}, phrases=["open a {priority} priority ticket titled {title}"])
def create_ticket(db: State, employee_id: str, title: str, priority: Literal["low", "normal", "high"]) -> Row:
    """Open a ticket for a new problem."""
    ticket_id = db.new_id("INC", digits=5)
    db["tickets"][ticket_id] = {
        "ticket_id": ticket_id,
        "employee_id": db["employees"][employee_id]["employee_id"],
        "title": title,
        "status": "open",
        "priority": priority,
        "assignee": None,
        "opened_on": db.today.isoformat(),
        "closed_on": None,
        "comments": [],
    }
    return {"ticket_id": ticket_id, "status": "open"}


@helpdesk.tool(examples={"comment": UPDATES}, phrases=["add the comment {comment} to {ticket_id}"])
def add_ticket_comment(db: State, ticket_id: str, comment: str) -> Row:
    """Add the employee's comment to a ticket that isn't closed."""
    _open_ticket(db, ticket_id)["comments"].append(comment)
    return {"ticket_id": ticket_id, "comment": comment}


@helpdesk.tool
def set_ticket_priority(db: State, ticket_id: str, priority: Priority) -> Row:
    """Change the priority of a ticket that isn't closed."""
    _open_ticket(db, ticket_id)["priority"] = priority
    return {"ticket_id": ticket_id, "priority": priority}


@helpdesk.tool(
    confirm=True,
    says={
        "fixed": ["It's fixed now.", "The problem is fixed."],
        "duplicate": ["It's a duplicate.", "I reported it twice, so it's a duplicate."],
        "no longer relevant": ["It's no longer relevant.", "It doesn't matter anymore."],
    },
)
def close_ticket(db: State, ticket_id: str, reason: Literal["fixed", "duplicate", "no longer relevant"]) -> Row:
    """Close a ticket."""
    _open_ticket(db, ticket_id).update(status="closed", closed_on=db.today.isoformat(), reason=reason)
    return {"ticket_id": ticket_id, "status": "closed"}


@helpdesk.tool
def reopen_ticket(db: State, ticket_id: str) -> Row:
    """Reopen a closed ticket."""
    ticket = db["tickets"][ticket_id]
    if ticket["status"] != "closed":
        raise ToolError("The ticket is not closed.")
    ticket.update(status="open", closed_on=None)
    return {"ticket_id": ticket_id, "status": "open"}


@helpdesk.tool(questions={"warranty_end_date": ["when does the warranty on {it} end"]})
def list_devices(db: State, employee_id: str) -> list[Row]:
    """List an employee's devices."""
    return _brief(db["devices"].where(employee_id=employee_id), "device_id", "type", "model", "warranty_end_date")


@helpdesk.tool(
    confirm=True,
    says={"lost": ["I've lost it.", "It got lost on my way home."], "stolen": ["It was stolen.", "It's been stolen."]},
)
def lock_device(db: State, device_id: str, reason: Literal["lost", "stolen"]) -> Row:
    """Lock a device remotely."""
    device = db["devices"][device_id]
    if device["locked"]:
        raise ToolError("The device is locked already.")
    device["locked"] = reason
    return {"device_id": device_id, "locked": True}


@helpdesk.tool(public=True, questions={"free_licenses": ["how many free licenses are there for {it}"]})
def search_apps(db: State, query: str) -> list[Row]:
    """Search the software catalog by name."""
    return [app for app in db["apps"].values() if query.strip() and query.strip().lower() in app["name"].lower()][:5]


@helpdesk.tool(phrases=["install {app_id} on {device_id}"])
def install_app(db: State, app_id: str, device_id: str) -> Row:
    """Install an app from the catalog on a laptop or desktop."""
    app, device = db["apps"][app_id], db["devices"][device_id]
    if device["type"] not in ("laptop", "desktop") or device["locked"]:
        raise ToolError("Apps can be installed only on a laptop or desktop that isn't locked.")
    if app_id in device["apps"] or not app["free_licenses"]:
        raise ToolError("The app is installed already, or has no free license.")
    app["free_licenses"] -= 1
    device["apps"].append(app_id)
    return {"device_id": device_id, "app": app["name"], "installed": True}


@helpdesk.tool(
    confirm=True,
    acts=True,
    phrases=["reset my {service} password"],
    reports=["sent your {service} password reset link"],
)
def reset_password(db: State, employee_id: str, service: Literal["VPN", "Payroll", "Intranet"]) -> Row:
    """Email the employee a link that resets their password for a service."""
    return {"service": service, "link": "sent", "sent_to": db["employees"][employee_id]["email"]}


@helpdesk.rule(cites="Never act on another employee's")
def own_tickets_only(db: State, actor: str, ticket_id: str) -> str | None:
    return "The ticket is another employee's." if db["tickets"][ticket_id]["employee_id"] != actor else None


@helpdesk.rule(cites="Never act on another employee's")
def own_devices_only(db: State, actor: str, device_id: str) -> str | None:
    return "The device is another employee's." if db["devices"][device_id]["employee_id"] != actor else None


@helpdesk.rule("set_ticket_priority")
def one_urgent_ticket(db: State, actor: str, priority: str) -> str | None:
    urgent = [t for t in db["tickets"].where(employee_id=actor, priority="urgent") if t["status"] != "closed"]
    return "The employee has an urgent ticket open already." if urgent and priority == "urgent" else None


@helpdesk.rule("reopen_ticket", cites="within 14 days")
def closed_recently(db: State, ticket_id: str) -> str | None:
    closed = db["tickets"][ticket_id]["closed_on"]
    too_old = closed and (db.today - date.fromisoformat(closed)).days > REOPEN_DAYS
    return f"The ticket was closed more than {REOPEN_DAYS} days ago." if too_old else None


@helpdesk.rule("install_app", cites="Restricted software")
def nothing_restricted(db: State, app_id: str) -> str | None:
    return "The app is restricted, and needs a manager's approval." if db["apps"][app_id]["restricted"] else None
