"""The shop's tools and rules."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field

from turnwright.data.shop.records import Address, Customer, Identity, Listing, Order, OrderSummary, Product, Shipment
from turnwright.data.shop.records import Shipping as ShippingMethod
from turnwright.domains.domain import Domain
from turnwright.domains.hints import Actor, Hints
from turnwright.domains.state import State
from turnwright.domains.tools import ToolError

SHIPPING_FEES = {"standard": 0.0, "express": 9.5, "overnight": 24.0}
RETURN_DAYS = 30
ORDER_LIMIT = 600

shop = Domain(
    "shop",
    state="db.json",
    policy="policy.md",
    now="2031-02-03T10:30",
    actor=Actor(table="customers", knows=["email", "first_name", "last_name", "address.zip"]),
    hints=Hints(hidden=["item_id", "product_id", "variant_id", "payment_method_id"], currency="$"),
    synthetic=True,
    cites=[
        "identify the customer",
        "Questions about the catalog",
        "Serve one customer",
        "wait for the customer to agree",
        "never internal ids",
        "Look those up",
        "State only",
    ],
    unchecked="You are the customer service assistant",
)


def _only(records: list[Any], key: str, value: str) -> Any:
    for record in records:
        if record[key] == value:
            return record
    raise ToolError(f"There is no {key} {value!r} here.")


def _identity(matches: list[Customer]) -> Identity:
    if not matches:
        raise ToolError("No customer matches.")
    return {"customer_id": matches[0]["customer_id"], "first_name": matches[0]["first_name"]}


def _pending(db: State, order_id: str) -> Any:
    order = db["orders"][order_id]
    if order["status"] != "pending":
        raise ToolError(f"The order is {order['status']}. Only a pending order can be cancelled or changed.")
    return order


def _delivered_item(db: State, order_id: str, item_id: str) -> Any:
    order = db["orders"][order_id]
    item = _only(order["items"], "item_id", item_id)
    if order["status"] != "delivered" or item["status"] != "ordered":
        raise ToolError("Only a delivered item can be returned or exchanged, and only once.")
    return item


def _variant(db: State, variant_id: str) -> tuple[Any, Any]:
    product = db["products"][db["variants"][variant_id]["product_id"]]
    return product, _only(product["variants"], "variant_id", variant_id)


def _take_stock(variant: Any, quantity: int) -> None:
    if variant["stock"] < quantity:
        raise ToolError(
            f"Only {variant['stock']} left in stock." if variant["stock"] else "That color is out of stock."
        )
    variant["stock"] -= quantity


@shop.tool(login=True)
def find_customer_by_email(db: State, email: str) -> Identity:
    """Identify a customer by email address."""
    return _identity(db["customers"].where(email=email.strip().lower()))


@shop.tool(login=True)
def find_customer_by_name(db: State, first_name: str, last_name: str, zip: str) -> Identity:
    """Identify a customer by full name and zip code."""
    namesakes = db["customers"].where(last_name=last_name, first_name=first_name)
    return _identity([customer for customer in namesakes if customer["address"]["zip"] == zip])


@shop.tool
def get_customer(db: State, customer_id: str) -> Customer:
    """Get a customer's contact details, loyalty points, payment methods and wishlist."""
    customer: Customer = db["customers"][customer_id]
    return customer


@shop.tool
def list_orders(db: State, customer_id: str) -> list[OrderSummary]:
    """List a customer's orders, oldest first, without their items."""
    orders = db["orders"].where(customer_id=db["customers"][customer_id]["customer_id"])
    return [{"order_id": o["order_id"], "placed_on": o["placed_on"], "status": o["status"]} for o in orders]


@shop.tool
def get_order(db: State, order_id: str) -> Order:
    """Get an order's items, total, address and status."""
    order: Order = db["orders"][order_id]
    return order


@shop.tool
def track_shipment(db: State, order_id: str) -> Shipment:
    """Get the carrier, tracking number and dates of an order that has shipped."""
    if db["orders"][order_id]["status"] not in ("shipped", "delivered"):
        raise ToolError("The order has not shipped.")
    shipment: Shipment = db["shipments"][order_id]
    return shipment


@shop.tool(public=True)
def search_products(db: State, query: str) -> list[Listing]:
    """Find the products whose name contains every word of the query."""
    wanted = query.lower().split()
    products = db["products"].where(name=query) or db["products"].values()
    matches = [p for p in products if wanted and all(word in p["name"].lower() for word in wanted)]
    return [{"product_id": product["product_id"], "name": product["name"]} for product in matches[:10]]


@shop.tool(
    public=True,
    questions={
        "warranty_months": ["how long is the warranty on {product_id}", "what warranty comes with {product_id}"],
        "stock": ["how many of {it} do you have in stock", "how much stock is left of {it}"],
    },
)
def get_product(db: State, product_id: str) -> Product:
    """Get a product's warranty and rating, and each color's price and stock."""
    product: Product = db["products"][product_id]
    return product


@shop.tool(
    confirm=True,
    phrases=[
        "order {quantity} of {variant_id} with {payment_method_id}",
        "order {quantity} of {variant_id} using {payment_method_id}",
    ],
    reports=["placed your order for {quantity} of {variant_id}", "ordered {quantity} of {variant_id}"],
)
def place_order(
    db: State, customer_id: str, variant_id: str, quantity: Annotated[int, Field(ge=1, le=5)], payment_method_id: str
) -> dict[str, Any]:
    """Order one product, with standard shipping to the customer's address."""
    customer = db["customers"][customer_id]
    _only(customer["payment_methods"], "payment_method_id", payment_method_id)
    product, variant = _variant(db, variant_id)
    _take_stock(variant, quantity)
    order_id = db.new_id("W", digits=7)
    item = {"item_id": f"IT{order_id[1:]}1", "product_id": product["product_id"], "name": product["name"]}
    order = db["orders"][order_id] = {
        "order_id": order_id,
        "customer_id": customer_id,
        "placed_on": db.today.isoformat(),
        "status": "pending",
        "items": [item | {"color": variant["color"], "quantity": quantity, "price": variant["price"]}],
        "total": round(variant["price"] * quantity, 2),
        "shipping_method": "standard",
        "address": customer["address"],
        "payment_method_id": payment_method_id,
        "delivered_on": None,
        "delivery_note": None,
    }
    order["items"][0]["status"] = "ordered"
    return {"order_id": order_id, "status": "pending", "total": order["total"]}


@shop.tool(
    confirm=True,
    cites="Only a pending order",
    says={
        "no longer needed": ["I don't need it anymore.", "Turns out I no longer need it.", "It's no longer needed."],
        "ordered by mistake": ["I ordered it by mistake.", "I placed it by accident.", "Ordering it was a mistake."],
        "found a better price": ["I found a better price.", "I saw it cheaper somewhere else."],
    },
)
def cancel_order(
    db: State, order_id: str, reason: Literal["no longer needed", "ordered by mistake", "found a better price"]
) -> dict[str, Any]:
    """Cancel a pending order and refund it in full."""
    order = _pending(db, order_id)
    order["status"] = "cancelled"
    db["cancellations"][order_id] = {"reason": reason}
    return {"order_id": order_id, "status": "cancelled", "refund": order["total"]}


@shop.tool(confirm=True, phrases=["change the delivery address on {order_id} to {address}"])
def update_order_address(db: State, order_id: str, address: Address) -> dict[str, Any]:
    """Send a pending order to another address."""
    _pending(db, order_id)["address"] = address
    return {"order_id": order_id, "address": address}


@shop.tool(confirm=True, phrases=["switch {order_id} to {method} shipping", "change {order_id} to {method} shipping"])
def change_shipping_method(db: State, order_id: str, method: ShippingMethod) -> dict[str, Any]:
    """Change how a pending order ships. The total changes by the difference in fees."""
    order = _pending(db, order_id)
    order["total"] = round(order["total"] + SHIPPING_FEES[method] - SHIPPING_FEES[order["shipping_method"]], 2)
    order["shipping_method"] = method
    return {"order_id": order_id, "shipping_method": method, "new_total": order["total"]}


@shop.tool(
    examples={
        "note": [
            "Leave it with the neighbor next door",
            "Ring the bell twice",
            "Please use the side entrance",
            "Leave the parcel behind the gate",
            "Call me when you arrive",
            "Hand it to the front desk",
            "Do not knock, the baby is sleeping",
            "Put it in the porch box",
        ]
    },
    phrases=["add the delivery note {note} to {order_id}", "put the note {note} on {order_id}"],
)
def add_delivery_note(db: State, order_id: str, note: str) -> dict[str, Any]:
    """Leave instructions for the courier on a pending order."""
    _pending(db, order_id)["delivery_note"] = note
    return {"order_id": order_id, "delivery_note": note}


@shop.tool(
    confirm=True,
    phrases=["return {item_id} from {order_id} for a refund to {payment_method_id}"],
    reports=["set up the return of {item_id}", "set up the return of {item_id} from {order_id}"],
    says={
        "damaged": ["It arrived damaged.", "It was damaged when I opened the box."],
        "not as described": ["It's not as described.", "It isn't what the listing described."],
        "changed my mind": ["I changed my mind about it.", "Nothing wrong with it, I just changed my mind."],
    },
)
def return_item(
    db: State,
    order_id: str,
    item_id: str,
    payment_method_id: str,
    reason: Literal["damaged", "not as described", "changed my mind"],
) -> dict[str, Any]:
    """Return a delivered item. The refund goes to the given payment method."""
    item = _delivered_item(db, order_id, item_id)
    customer = db["customers"][db["orders"][order_id]["customer_id"]]
    _only(customer["payment_methods"], "payment_method_id", payment_method_id)
    item["status"] = "return requested"
    receipt = {"return_id": db.new_id("R"), "refund": round(item["price"] * item["quantity"], 2)}
    db["returns"][receipt["return_id"]] = receipt | {"item_id": item_id, "to": payment_method_id, "reason": reason}
    return receipt


@shop.tool(
    confirm=True,
    phrases=["exchange {item_id} from {order_id} for {new_variant_id}"],
    reports=["set up the exchange of {item_id} for {new_variant_id}"],
    cites="An exchange is for another color",
)
def exchange_item(db: State, order_id: str, item_id: str, new_variant_id: str) -> dict[str, Any]:
    """Exchange a delivered item for another color of the same product, free of charge."""
    item = _delivered_item(db, order_id, item_id)
    product, variant = _variant(db, new_variant_id)
    if product["product_id"] != item["product_id"] or variant["color"] == item["color"]:
        raise ToolError("An exchange must be for another color of the same product.")
    _take_stock(variant, item["quantity"])
    item["status"] = "exchange requested"
    exchange_id = db.new_id("X")
    db["exchanges"][exchange_id] = {"exchange_id": exchange_id, "item_id": item_id, "variant_id": new_variant_id}
    return {"exchange_id": exchange_id, "color": variant["color"]}


@shop.tool(acts=True, phrases=["email the receipt for {order_id}", "resend the receipt for {order_id}"])
def email_receipt(db: State, order_id: str) -> dict[str, Any]:
    """Email an order's receipt to the customer."""
    order = db["orders"][order_id]
    if order["status"] == "cancelled":
        raise ToolError("A cancelled order has no receipt.")
    return {"order_id": order_id, "sent_to": db["customers"][order["customer_id"]]["email"]}


@shop.tool
def update_phone_number(db: State, customer_id: str, phone: str) -> dict[str, Any]:
    """Change the phone number on a customer's account."""
    digits = re.sub(r"\D", "", phone)[-10:]
    if len(digits) < 10:
        raise ToolError("A phone number has ten digits.")
    db["customers"][customer_id]["phone"] = phone = f"{digits[:3]}-{digits[3:6]}-{digits[6:]}"
    return {"phone": phone}


@shop.tool
def add_to_wishlist(db: State, customer_id: str, product_id: str) -> Listing:
    """Add a product to a customer's wishlist."""
    listing: Listing = {"product_id": product_id, "name": db["products"][product_id]["name"]}
    wishlist = db["customers"][customer_id]["wishlist"]
    if listing in wishlist:
        raise ToolError("The product is already on the wishlist.")
    wishlist.append(listing)
    return listing


@shop.tool
def remove_from_wishlist(db: State, customer_id: str, product_id: str) -> Listing:
    """Remove a product from a customer's wishlist."""
    wishlist = db["customers"][customer_id]["wishlist"]
    listing: Listing = _only(wishlist, "product_id", product_id)
    wishlist.remove(listing)
    return listing


@shop.rule(cites="another customer's records")
def own_orders_only(db: State, actor: str, order_id: str) -> str | None:
    return "The order belongs to another customer." if db["orders"][order_id]["customer_id"] != actor else None


@shop.rule("return_item", "exchange_item", cites="within 30 days of delivery")
def within_the_return_window(db: State, order_id: str) -> str | None:
    delivered = db["orders"][order_id]["delivered_on"]
    if delivered and (db.today - date.fromisoformat(delivered)).days > RETURN_DAYS:
        return f"The order was delivered more than {RETURN_DAYS} days ago."
    return None


@shop.rule("return_item", cites="A refund goes to")
def refund_to_the_original_method(db: State, order_id: str, payment_method_id: str) -> str | None:
    if payment_method_id != db["orders"][order_id]["payment_method_id"] and not payment_method_id.startswith("GC"):
        return "A refund goes to the payment method that paid for the order, or to a gift card."
    return None


@shop.rule("place_order", cites="Orders over $600")
def under_the_order_limit(db: State, variant_id: str, quantity: int) -> str | None:
    over = _variant(db, variant_id)[1]["price"] * quantity > ORDER_LIMIT
    return f"Orders over ${ORDER_LIMIT} can't be placed in this chat." if over else None
