format: 1
domain: shop
model: "a frontier model"
records:
  actor: customers
  stamp: "d6d465c0-95feda06"
tools:
  find_customer_by_email:
    effect: login
    does: "look up accounts by email"
    public: true
    login:
      email: email
    stamp: "34a5670b-6e5ab920"
  find_customer_by_name:
    effect: login
    does: "look up accounts by name and zip code"
    public: true
    login:
      first_name: first_name
      last_name: last_name
      zip: "address.zip"
    stamp: "37383d2a-104b5114"
  get_customer:
    effect: read
    does: "look up account details"
    code: |
      def test(me):
          call("get_customer", customer_id=me["id"])
    stamp: "6e8cf302-e56193e8"
  list_orders:
    effect: read
    does: "list your orders"
    code: |
      def test(me):
          call('list_orders', customer_id=me['id'])
    stamp: "f039ff12-a61d806b"
  get_order:
    effect: read
    does: "look up order details"
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'])
          call('get_order', order_id=o['order_id'])
    stamp: "873c9c71-caf9c3e5"
  track_shipment:
    effect: read
    does: "track shipments"
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status=random.choice(['shipped', 'delivered']))
          call('track_shipment', order_id=o['order_id'])
    stamp: "1ccdcb67-05c9e736"
  search_products:
    effect: read
    does: "search the catalog"
    public: true
    code: |
      def test(me):
          call('search_products', query=pick('products')['name'])
    stamp: "9655f448-8297c7bc"
  get_product:
    effect: read
    does: "look up product details"
    public: true
    code: |
      def test(me):
          call('get_product', product_id=pick('products')['product_id'])
    stamp: "d403c95a-6413ac8e"
  place_order:
    effect: write
    does: "place orders"
    confirm: true
    code: |
      def test(me):
          v = random.choice(pick('products')['variants'])
          q = random.randint(1, 3)
          if v['stock'] < q or v['price'] * q > 580:
              skip()
          call('place_order', customer_id=me['id'], variant_id=v['variant_id'], quantity=q, payment_method_id=random.choice(me['payment_methods'])['payment_method_id'])
    stamp: "f7b57fa3-7a791cba"
  cancel_order:
    effect: write
    does: "cancel orders"
    confirm: true
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status='pending')
          call('cancel_order', order_id=o['order_id'], reason=random.choice(['no longer needed', 'ordered by mistake', 'found a better price']))
    stamp: "9f0c0743-5f0a20c7"
  update_order_address:
    effect: write
    does: "change an order's address"
    confirm: true
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status='pending')
          a = pick('customers')['address']
          if a == o['address']:
              skip()
          call('update_order_address', order_id=o['order_id'], address=a)
    stamp: "76f7e59d-2fbe50cd"
  change_shipping_method:
    effect: write
    does: "change shipping methods"
    confirm: true
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status='pending')
          m = random.choice([m for m in ['standard', 'express', 'overnight'] if m != o['shipping_method']])
          call('change_shipping_method', order_id=o['order_id'], method=m)
    stamp: "12280344-bb9c638f"
  add_delivery_note:
    effect: write
    does: "add delivery notes"
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status='pending')
          call('add_delivery_note', order_id=o['order_id'], note='Leave it at the side door')
    stamp: "f419996c-030d150e"
  return_item:
    effect: write
    does: "process returns"
    confirm: true
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status='delivered')
          i = random.choice(o['items'])
          if o['delivered_on'] < '2031-01-04' or i['status'] != 'ordered':
              skip()
          call('return_item', order_id=o['order_id'], item_id=i['item_id'], payment_method_id=o['payment_method_id'], reason=random.choice(['damaged', 'not as described', 'changed my mind']))
    stamp: "d02ba0a1-b8b91879"
  exchange_item:
    effect: write
    does: "exchange items"
    confirm: true
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'], status='delivered')
          if o['delivered_on'] < '2031-01-04':
              skip()
          i = random.choice(o['items'])
          vs = [v for v in get('products', i['product_id'])['variants'] if v['color'] != i['color'] and v['stock'] >= i['quantity']]
          if i['status'] != 'ordered' or not vs:
              skip()
          call('exchange_item', order_id=o['order_id'], item_id=i['item_id'], new_variant_id=random.choice(vs)['variant_id'])
    stamp: "b0447119-129ad46b"
  email_receipt:
    effect: act
    does: "email receipts"
    code: |
      def test(me):
          o = pick('orders', customer_id=me['id'])
          if o['status'] == 'cancelled':
              skip()
          call('email_receipt', order_id=o['order_id'])
    stamp: "bc9cbd9f-2da30131"
  update_phone_number:
    effect: write
    does: "change phone numbers"
    code: |
      def test(me):
          phone = f'{random.randint(201, 989)}-555-0{random.randint(100, 199)}'
          if phone == me['phone']:
              skip()
          call('update_phone_number', customer_id=me['id'], phone=phone)
    stamp: "121f15e5-5603b11b"
  add_to_wishlist:
    effect: write
    does: "add products to wishlists"
    code: |
      def test(me):
          p = pick('products')
          if p['product_id'] in [w['product_id'] for w in me['wishlist']]:
              skip()
          call('add_to_wishlist', customer_id=me['id'], product_id=p['product_id'])
    stamp: "f31dff35-cb2a046c"
  remove_from_wishlist:
    effect: write
    does: "remove products from wishlists"
    code: |
      def test(me):
          if not me['wishlist']:
              skip()
          call('remove_from_wishlist', customer_id=me['id'], product_id=random.choice(me['wishlist'])['product_id'])
    stamp: "f23cab97-35be9fe4"
glossary:
  tools:
    find_customer_by_email: {verb: find, object: customer, action: search}
    find_customer_by_name: {verb: find, object: customer, action: search}
    get_customer: {verb: get, object: customer, action: read}
    list_orders: {verb: list, object: orders, action: read}
    get_order: {verb: get, object: order, action: read}
    track_shipment: {verb: track, object: shipment, action: read}
    search_products: {verb: search, object: products, action: search}
    get_product: {verb: get, object: product, action: read}
    place_order: {verb: place, object: order, action: [buy, create]}
    cancel_order: {verb: cancel, object: order, action: remove}
    update_order_address: {verb: update, object: "order address", action: edit}
    change_shipping_method: {verb: change, object: "shipping method", action: edit}
    add_delivery_note: {verb: add, object: "delivery note", action: create}
    return_item: {verb: return, object: item, action: other}
    exchange_item: {verb: exchange, object: item, action: other}
    email_receipt: {verb: email, object: receipt, action: other}
    update_phone_number: {verb: update, object: "phone number", action: edit}
    add_to_wishlist: {verb: add, object: "to wishlist", action: create}
    remove_from_wishlist: {verb: remove, object: "from wishlist", action: remove}
  fields:
    address: {role: street, label: address, noun: address}
    cancellations: {label: cancellations, noun: cancellation}
    carrier: {label: carrier}
    city: {role: [city, detail], label: city}
    color: {role: trait, label: color, format: color}
    customer_id: {role: [id, internal], label: "customer ID", noun: customer}
    customers: {label: customers, noun: customer}
    delivered_on: {label: "delivery date", format: date}
    delivery_note: {role: text, label: "delivery note"}
    email: {role: detail, label: "email address", format: email}
    exchange_id: {role: [id, code], label: "exchange number", noun: exchange}
    exchanges: {label: exchanges, noun: exchange}
    expected_on: {label: "expected delivery date", format: date}
    first_name: {role: first_name, label: "first name"}
    item_id: {role: [id, internal], label: "item ID", noun: item}
    items: {label: items, noun: item}
    last_name: {role: last_name, label: "last name"}
    loyalty_points: {label: "loyalty points"}
    method: {label: "shipping method"}
    name: {role: name, label: name}
    new_total: {role: money, label: "new total"}
    new_variant_id: {role: [id, internal], label: "new variant ID", noun: variant}
    note: {role: text, label: "delivery note"}
    order_id: {role: [id, code], label: "order number", noun: order}
    orders: {label: orders, noun: order}
    payment_method_id: {role: [id, internal], label: "payment method ID", noun: "payment method"}
    payment_methods: {label: "payment methods", noun: "payment method"}
    phone: {label: "phone number", format: phone}
    placed_on: {role: created, label: "order date", format: date}
    price: {role: money, label: price}
    product_id: {role: [id, internal], label: "product ID", noun: product}
    products: {label: products, noun: product}
    quantity: {role: quantity, label: quantity}
    query: {role: search, label: "search term"}
    rating: {role: score, label: rating}
    reason: {role: reason, label: reason}
    refund: {role: money, label: refund}
    return_id: {role: [id, code], label: "return number", noun: return}
    returns: {label: returns, noun: return}
    sent_to: {label: "recipient's email address", format: email}
    shipments: {label: shipments, noun: shipment}
    shipped_on: {label: "shipping date", format: date}
    shipping_method: {label: "shipping method"}
    state: {role: state, label: state}
    status: {role: status, label: status}
    stock: {label: "number in stock"}
    street: {role: street, label: street}
    total: {role: money, label: total}
    tracking_number: {role: code, label: "tracking number", noun: tracking}
    variant_id: {role: [id, internal], label: "variant ID", noun: variant}
    variants: {label: variants, noun: variant}
    warranty_months: {label: "warranty length in months"}
    wishlist: {label: wishlist, noun: wishlist}
    zip: {role: zip, label: "zip code"}
  records:
    cancellation: {called: cancellation}
    customer: {called: customer, sort: person}
    exchange: {called: exchange}
    item: {called: item, sort: goods}
    order: {called: order}
    payment method: {called: "payment method", sort: goods}
    product: {called: product, sort: goods}
    return: {called: return}
    shipment: {called: shipment}
    tracking: {called: shipment, sort: other}
    variant: {called: variant, sort: version}
policy:
- sentence: "You are the customer service assistant of Larkfield, an online home and outdoor shop."
  enforced_by: information
  stamp: "d6d465c0-5e04aab8"
- sentence: "Before you read or change anything in an account, identify the customer by email address, or by full name and
    zip code."
  enforced_by: setting
  setting: login
  stamp: "d6d465c0-e11d3f99"
- sentence: "Questions about the catalog need no identification."
  enforced_by: information
  stamp: "d6d465c0-156d122c"
- sentence: "Serve one customer per conversation, and never read or change another customer's records."
  enforced_by: setting
  tools:
  - get_order
  - get_customer
  - cancel_order
  - track_shipment
  setting: own_records
  stamp: "d6d465c0-7009d926"
- sentence: "Before you place, cancel, redirect or change the shipping of an order, or return or exchange an item, state the
    details and wait for the customer to agree."
  enforced_by: setting
  tools:
  - place_order
  - cancel_order
  - update_order_address
  - change_shipping_method
  - return_item
  - exchange_item
  setting: confirm
  stamp: "d6d465c0-ddf29313"
- sentence: "Only a pending order can be cancelled or changed."
  enforced_by: tool
  tools:
  - cancel_order
  - update_order_address
  - change_shipping_method
  - add_delivery_note
  stamp: "d6d465c0-7135ce04"
- sentence: "An item can be returned or exchanged within 30 days of delivery."
  enforced_by: tool
  tools:
  - return_item
  - exchange_item
  stamp: "d6d465c0-c24db107"
- sentence: "An exchange is for another color of the same product."
  enforced_by: tool
  tools:
  - exchange_item
  stamp: "d6d465c0-ac308cbc"
- sentence: "A refund goes to the payment method that paid for the order, or to a gift card."
  enforced_by: tool
  tools:
  - return_item
  stamp: "d6d465c0-3728496f"
- sentence: "Orders over $600 can't be placed in this chat."
  enforced_by: tool
  tools:
  - place_order
  stamp: "d6d465c0-ff4c53d8"
- sentence: "Customers may know an order number, but never internal ids."
  enforced_by: information
  stamp: "d6d465c0-918df4c8"
- sentence: "Look those up yourself."
  enforced_by: setting
  setting: grounded
  stamp: "d6d465c0-a5bc0f52"
- sentence: "State only what the customer or a tool has told you."
  enforced_by: setting
  setting: grounded
  stamp: "d6d465c0-692d57cd"
workflows:
  account_question:
    job: "Ask for the account's loyalty points, phone number, address, payment methods or wishlist."
    tools:
    - get_customer
    code: |
      def want(me):
          t = random.choice(["loyalty points", "phone number", "address", "payment methods", "wishlist"])
          if t == "wishlist" and not me["wishlist"]:
              skip()
          if t == "loyalty points":
              ask({"topic": t}, "How many loyalty points do I have?", "Can you check my loyalty points?", "I'd like to know how many loyalty points I've earned.")
          elif t == "wishlist":
              ask({"topic": t}, "What's on my wishlist?", "Can you remind me what I saved to my wishlist?", "Please tell me what I have on my wishlist.")
          else:
              ask({"topic": t}, f"What {t} do you have on file for me?", f"Can you tell me the {t} on my account?", f"I'd like to check the {t} saved on my account.")

      def solve(facts, login):
          c = call("get_customer", customer_id=login["customer_id"])
          t = facts["topic"]
          if t == "loyalty points":
              n = c["loyalty_points"]
              report(f"You have {n} loyalty points.", f"Your balance is {n} points.", answer=[n])
          elif t == "phone number":
              report(f"Your phone number on file is {c['phone']}.", f"We have {c['phone']} for you.", answer=[c["phone"]])
          elif t == "address":
              a = c["address"]
              s = f"{a['street']}, {a['city']}, {a['state']} {a['zip']}"
              report(f"Your address on file is {s}.", f"We have you at {s}.", answer=[a["street"], a["city"], a["zip"]])
          elif t == "wishlist":
              names = [w["name"] for w in c["wishlist"]]
              s = listing(["the " + n for n in names])
              report(f"Your wishlist has {s}.", f"You've saved {s}.", answer=names)
          else:
              names = [m["name"] for m in c["payment_methods"]]
              s = listing(["your " + n for n in names])
              report(f"We have {s} on file.", f"Your account has {s} saved.", answer=names)
    stamp: "955271ea-b4393acd"
  buy_by_rank:
    job: "Order the cheapest or best rated product of a kind that is in stock in a given color."
    tools:
    - search_products
    - get_product
    - get_customer
    - place_order
    code: |
      def want(me):
          p = pick("products")
          kind = p["name"].split(" ", 1)[1].lower()
          peers = [x for x in rows("products") if kind in x["name"].lower()]
          colors = [v["color"] for x in peers for v in x["variants"] if v["stock"] > 0]
          colors = [c for c in colors if colors.count(c) > 1]
          if not colors:
              skip()
          color, rank = random.choice(colors), random.choice(["cheapest", "best rated"])
          pm = random.choice(me["payment_methods"])["name"]
          facts = {"kind": kind, "color": color, "rank": rank}
          it = f"the {rank} {kind} you have in stock in {color}"
          if len(me["payment_methods"]) > 1 and random.random() < 0.25:
              ask(facts, f"I'd like to order {it}.", f"Can you get me {it}? I only need one.", f"Please order {it}.")
              if_asked({"payment": pm}, f"Use my {pm}.", f"My {pm}, please.")
          else:
              ask(facts | {"payment": pm}, f"I'd like to order {it}. I'll pay with my {pm}.", f"Can you get me {it} and charge my {pm}?", f"Please order {it}, using my {pm}.")

      def solve(facts, login):
          ps = [call("get_product", product_id=p["product_id"]) for p in call("search_products", query=facts["kind"])]
          cs = [(p, v) for p in ps for v in p["variants"] if v["color"] == facts["color"] and v["stock"] > 0]
          p, v = best(cs, lambda x: x[1]["price"]) if facts["rank"] == "cheapest" else best(cs, lambda x: x[0]["rating"], True)
          if v["price"] > 600:
              skip()
          c = call("get_customer", customer_id=login["customer_id"])
          choices = listing(["your " + m["name"] for m in c["payment_methods"]], "or")
          name = facts.get("payment") or inquire(f"Would you like to pay with {choices}?", f"Should I charge {choices}?")["payment"]
          pm = one([m for m in c["payment_methods"] if m["name"] == name])
          lead = f"The {facts['rank']} one in {v['color']} is the {p['name']}" + (f", rated {p['rating']}." if facts["rank"] != "cheapest" else ".")
          to = f"{c['address']['street']}, {c['address']['city']}"
          propose(f"{lead} I can order one for ${v['price']:.2f} on your {name}, with standard shipping to {to}.", f"{lead} It would cost ${v['price']:.2f}, charged to your {name} and sent by standard shipping to {to}.")
          r = call("place_order", customer_id=login["customer_id"], variant_id=v["variant_id"], quantity=computed(1), payment_method_id=pm["payment_method_id"])
          report(f"Order {r['order_id']} is placed, for a total of ${r['total']:.2f}.", f"Done. Your order number is {r['order_id']}.")
    stamp: "a4ad84f0-4836be3e"
  buy_from_wishlist:
    job: "Order a product on the wishlist in a given color and then take it off the wishlist."
    tools:
    - get_customer
    - get_product
    - place_order
    - remove_from_wishlist
    code: |
      def want(me):
          if not me["wishlist"]:
              skip()
          p = get("products", random.choice(me["wishlist"])["product_id"])
          v, q = random.choice(p["variants"]), random.choice([1, 1, 1, 2, 3])
          if v["stock"] < q or v["price"] * q > 600:
              skip()
          facts, it = {"product": p["name"], "color": v["color"]}, f"the {p['name']} in {v['color']}"
          if q > 1:
              facts["quantity"], it = q, f"{q} of {it}"
          pm = random.choice(me["payment_methods"])["name"]
          hold, pay = len(me["payment_methods"]) > 1 and random.random() < 0.25, ""
          if not hold:
              facts["payment"], pay = pm, f" with my {pm}"
          ask(facts, f"Please order {it}{pay}, then take it off my wishlist.", f"I'm ready to buy {it}{pay}. Can you order it and remove it from my wishlist?", f"I'd like to buy {it}{pay} and have it taken off my wishlist afterward.")
          if hold:
              if_asked({"payment": pm}, f"Use my {pm}.", f"My {pm}, please.")

      def solve(facts, login):
          c = call("get_customer", customer_id=login["customer_id"])
          w = one([w for w in c["wishlist"] if w["name"] == facts["product"]])
          v = one([v for v in call("get_product", product_id=w["product_id"])["variants"] if v["color"] == facts["color"]])
          q = facts.get("quantity", 1)
          choices = listing(["your " + m["name"] for m in c["payment_methods"]], "or")
          name = facts.get("payment") or inquire(f"Would you like to pay with {choices}?", f"Should I charge {choices}?")["payment"]
          pm = one([m for m in c["payment_methods"] if m["name"] == name])
          it = ("one" if q == 1 else f"{q} of the") + f" {w['name']} in {v['color']}"
          cost, to = f"${v['price'] * q:.2f}", f"{c['address']['street']}, {c['address']['city']}"
          propose(f"I can order {it} for {cost} on your {name}, with standard shipping to {to}, and then take it off your wishlist.", f"An order for {it} comes to {cost}, charged to your {name} and sent by standard shipping to {to}. I'd then remove it from your wishlist.")
          r = call("place_order", customer_id=login["customer_id"], variant_id=v["variant_id"], quantity=q if q > 1 else computed(1), payment_method_id=pm["payment_method_id"])
          call("remove_from_wishlist", customer_id=login["customer_id"], product_id=w["product_id"])
          report(f"Order {r['order_id']} is placed, and the {w['name']} is off your wishlist.", f"Your order number is {r['order_id']}, and I've updated your wishlist.")
    stamp: "cd55c2a8-87e88552"
  buy_or_wishlist:
    job: "Order a product in a color if it costs under a given price, and otherwise add it to the wishlist."
    tools:
    - search_products
    - get_product
    - get_customer
    - place_order
    - add_to_wishlist
    code: |
      def want(me):
          p = pick("products")
          v = random.choice(p["variants"])
          if v["stock"] < 1 or v["price"] > 600 or p["product_id"] in [w["product_id"] for w in me["wishlist"]]:
              skip()
          limit = int(v["price"] * random.choice([0.75, 0.85, 0.9, 1.15, 1.25, 1.4]) / 5 + 0.5) * 5
          if limit < 10 or limit == v["price"]:
              skip()
          pm = random.choice(me["payment_methods"])["name"]
          facts = {"product": p["name"], "color": v["color"], "limit": limit}
          hold = len(me["payment_methods"]) > 1 and v["price"] < limit and random.random() < 0.35
          pay = ""
          if not hold:
              facts["payment"] = pm
              pay = f" with my {pm}"
          it = f"the {p['name']} in {v['color']}"
          ask(facts, f"If {it} is under ${limit}, order one{pay}. Otherwise, add it to my wishlist.", f"I'd like to buy {it}{pay}, but only if it costs less than ${limit}. If not, put it on my wishlist.", f"Can you check whether {it} is below ${limit}? If so, order one{pay}, and if not, save it to my wishlist.")
          if hold:
              if_asked({"payment": pm}, f"Use my {pm}.", f"My {pm}, please.")

      def solve(facts, login):
          n = facts["product"]
          p = call("get_product", product_id=one([p for p in call("search_products", query=n) if p["name"] == n])["product_id"])
          v = one([v for v in p["variants"] if v["color"] == facts["color"]])
          lead = f"The {n} in {v['color']} is ${v['price']:.2f}"
          if v["price"] >= facts["limit"]:
              call("add_to_wishlist", customer_id=login["customer_id"], product_id=p["product_id"])
              report(f"{lead}, so I added it to your wishlist instead of ordering it.", f"{lead}, which is over your limit. It's now on your wishlist.")
              return
          c = call("get_customer", customer_id=login["customer_id"])
          choices = listing(["your " + m["name"] for m in c["payment_methods"]], "or")
          name = facts.get("payment") or inquire(f"It's under your limit. Would you like to pay with {choices}?", f"It's within your budget. Should I charge {choices}?")["payment"]
          pm = one([m for m in c["payment_methods"] if m["name"] == name])
          to = f"{c['address']['street']}, {c['address']['city']}"
          propose(f"{lead}, so I can order one on your {name}, with standard shipping to {to}.", f"{lead}. I'd charge your {name} and send one by standard shipping to {to}.")
          r = call("place_order", customer_id=login["customer_id"], variant_id=v["variant_id"], quantity=computed(1), payment_method_id=pm["payment_method_id"])
          report(f"Order {r['order_id']} is placed, for a total of ${r['total']:.2f}.", f"Done. Your order number is {r['order_id']}.")
    stamp: "1441b04a-df3414af"
  buy_product:
    job: "Order a named product in a given color or its cheapest color, with varying quantity and payment method."
    tools:
    - search_products
    - get_product
    - get_customer
    - place_order
    code: |
      def units(q, name):
          return f"one {name}" if q == 1 else f"{q} {name}" + ("es" if name.endswith(("x", "ch", "sh", "s")) else "s") if not name.endswith("f") else f"{q} of the {name}"

      def want(me):
          p = pick("products")
          q = random.choice([1, 1, 1, 2, 2, 3, 4])
          facts = {"product": p["name"]}
          if q > 1:
              facts["quantity"] = q
          if random.random() < 0.35 and len(p["variants"]) > 1:
              v = min(p["variants"], key=lambda v: v["price"])
              facts["rank"], color = "cheapest", "the cheapest color"
          else:
              v = random.choice(p["variants"])
              facts["color"], color = v["color"], v["color"]
          if v["stock"] < q or v["price"] * q > 600:
              skip()
          it = f"one {p['name']} in {color}" if q == 1 else f"{q} of the {p['name']} in {color}"
          pm = random.choice(me["payment_methods"])["name"]
          if len(me["payment_methods"]) > 1 and random.random() < 0.25:
              ask(facts, f"I'd like to order {it}.", f"Can I buy {it}?", f"Please place an order for {it}.")
              if_asked({"payment": pm}, f"Use my {pm}.", f"My {pm}, please.")
          else:
              ask(facts | {"payment": pm}, f"I'd like to order {it} with my {pm}.", f"Can I buy {it} and pay with my {pm}?", f"Please place an order for {it}. Put it on my {pm}.")

      def solve(facts, login):
          n = facts["product"]
          vs = call("get_product", product_id=one([p for p in call("search_products", query=n) if p["name"] == n])["product_id"])["variants"]
          v = best(vs, lambda v: v["price"]) if "rank" in facts else one([v for v in vs if v["color"] == facts["color"]])
          q = facts.get("quantity", 1)
          c = call("get_customer", customer_id=login["customer_id"])
          choices = listing(["your " + m["name"] for m in c["payment_methods"]], "or")
          name = facts.get("payment") or inquire(f"Would you like to pay with {choices}?", f"Should I charge {choices}?")["payment"]
          pm = one([m for m in c["payment_methods"] if m["name"] == name])
          lead = f"The cheapest color is {v['color']}. " if "rank" in facts else ""
          it, cost, to = f"{units(q, n)} in {v['color']}", f"${v['price'] * q:.2f}", f"{c['address']['street']}, {c['address']['city']}"
          propose(f"{lead}I can order {it} for {cost} on your {name}, with standard shipping to {to}.", f"{lead}An order for {it} comes to {cost}, charged to your {name} and sent by standard shipping to {to}.")
          r = call("place_order", customer_id=login["customer_id"], variant_id=v["variant_id"], quantity=q if q > 1 else computed(1), payment_method_id=pm["payment_method_id"])
          report(f"Order {r['order_id']} is placed, for a total of ${r['total']:.2f}.", f"Done. Your order number is {r['order_id']}.")
    stamp: "a4ad84f0-f6887817"
  cancel_all_pending:
    job: "Cancel all of the customer's pending orders, for a stated reason."
    tools:
    - list_orders
    - get_order
    - cancel_order
    code: |
      WHY = {"no longer needed": "They're no longer needed.", "ordered by mistake": "They were ordered by mistake.", "found a better price": "I found a better price."}
      BECAUSE = {"no longer needed": "they're no longer needed", "ordered by mistake": "they were ordered by mistake", "found a better price": "you found a better price"}

      def want(me):
          if len(rows("orders", customer_id=me["id"], status="pending")) < 2:
              skip()
          reason, hold = random.choice(list(WHY)), random.random() < 0.2
          tail = "" if hold else " " + WHY[reason]
          ask({} if hold else {"reason": reason}, f"Please cancel all my pending orders.{tail}", f"Can you cancel all of my orders that are still pending?{tail}", f"I'd like to cancel all my orders that haven't shipped yet.{tail}")
          if hold:
              if_asked({"reason": reason}, WHY[reason])

      def solve(facts, login):
          orders = [call("get_order", order_id=o["order_id"]) for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "pending"]
          reason = facts.get("reason") or inquire("Are they no longer needed, were they ordered by mistake, or did you find a better price?", "Is that because you no longer need them, ordered them by mistake, or found a better price?")["reason"]
          s = listing([f"{o['order_id']} (${o['total']:.2f})" for o in orders])
          propose(f"Since {BECAUSE[reason]}, I can cancel orders {s} and refund them in full.", f"I can cancel orders {s} because {BECAUSE[reason]}. Each would be refunded in full.")
          total = sum([call("cancel_order", order_id=o["order_id"], reason=reason)["refund"] for o in orders])
          n = "Both orders" if len(orders) == 2 else f"All {len(orders)} orders"
          report(f"{n} are cancelled, with ${total:.2f} refunded in all.", f"{n} are cancelled. Your refunds come to ${total:.2f}.")
    stamp: "c5b669df-318df945"
  cancel_one_order:
    job: "Cancel a pending order given by number, by a product in it or as the latest, for a stated reason."
    tools:
    - list_orders
    - get_order
    - cancel_order
    code: |
      WHY = {"no longer needed": "It's no longer needed.", "ordered by mistake": "It was ordered by mistake.", "found a better price": "I found a better price."}
      BECAUSE = {"no longer needed": "it's no longer needed", "ordered by mistake": "it was ordered by mistake", "found a better price": "you found a better price"}

      def want(me):
          o = pick("orders", customer_id=me["id"], status="pending")
          mode = random.choice(["number", "product", "latest"])
          if mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          elif mode == "product":
              n = random.choice(o["items"])["name"]
              facts, it = {"product": n}, f"my order with the {n}"
          else:
              if max(rows("orders", customer_id=me["id"]), key=lambda o: o["placed_on"])["status"] != "pending":
                  skip()
              facts, it = {"rank": "latest"}, "my latest order"
          reason, hold, tail = random.choice(list(WHY)), random.random() < 0.2, ""
          if not hold:
              facts["reason"], tail = reason, " " + WHY[reason]
          ask(facts, f"Please cancel {it}.{tail}", f"Can you cancel {it}?{tail}", f"I'd like to cancel {it}.{tail}")
          if hold:
              if_asked({"reason": reason}, WHY[reason])

      def solve(facts, login):
          if "order_id" in facts:
              o = call("get_order", order_id=facts["order_id"])
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              if "rank" in facts:
                  o = call("get_order", order_id=best(orders, lambda o: o["placed_on"], True)["order_id"])
              else:
                  full = [call("get_order", order_id=o["order_id"]) for o in orders if o["status"] == "pending"]
                  o = one([o for o in full if facts["product"] in [i["name"] for i in o["items"]]])
          oid, s = o["order_id"], listing(["the " + i["name"] for i in o["items"]])
          reason = facts.get("reason") or inquire("Is it no longer needed, was it ordered by mistake, or did you find a better price?", "Is that because you no longer need it, ordered it by mistake, or found a better price?")["reason"]
          propose(f"Since {BECAUSE[reason]}, I can cancel order {oid}, with {s}, and refund the full ${o['total']:.2f}.", f"Order {oid} has {s}. I can cancel it because {BECAUSE[reason]}, and you'd get the full ${o['total']:.2f} back.")
          r = call("cancel_order", order_id=oid, reason=reason)
          report(f"Order {oid} is cancelled.", f"I've cancelled it. Your refund is ${r['refund']:.2f}.")
    stamp: "c5b669df-3c09d132"
  change_phone:
    job: "Change the account's phone number."
    tools:
    - update_phone_number
    code: |
      def want(me):
          p = f"{random.choice([206, 303, 312, 404, 415, 503, 512, 617, 702, 813])}-555-0{random.randint(100, 199)}"
          if p == me["phone"]:
              skip()
          if random.random() < 0.2:
              ask({}, "I need to update my phone number.", "Can you change the phone number on my account?", "I have a new phone number and would like it on my account.")
              if_asked({"phone": p}, f"It's {p}.", f"The new number is {p}.")
          else:
              ask({"phone": p}, f"Please change my phone number to {p}.", f"My new number is {p}. Can you update my account?", f"I'd like the phone number on my account to be {p}.")

      def solve(facts, login):
          p = facts.get("phone") or inquire("What's the new number?", "Which number should I put on your account?")["phone"]
          r = call("update_phone_number", customer_id=login["customer_id"], phone=p)
          report(f"Your phone number is now {r['phone']}.", f"I've changed your number to {r['phone']}.")
    stamp: "d6d2b3c8-d2ced4df"
  change_shipping:
    job: "Change the shipping method of a pending order given by number, by a product in it or as the latest."
    tools:
    - list_orders
    - get_order
    - change_shipping_method
    code: |
      METHODS = ["standard", "express", "overnight"]

      def want(me):
          o = pick("orders", customer_id=me["id"], status="pending")
          mode = random.choice(["number", "product", "latest"])
          if mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          elif mode == "product":
              n = random.choice(o["items"])["name"]
              facts, it = {"product": n}, f"my order with the {n}"
          else:
              o = max(rows("orders", customer_id=me["id"]), key=lambda o: o["placed_on"])
              facts, it = {"rank": "latest"}, "my latest order"
          if o["status"] != "pending":
              skip()
          m = random.choice([m for m in METHODS if m != o["shipping_method"]])
          if random.random() < 0.2:
              ask(facts, f"I'd like to change the shipping method on {it}.", f"Can I pick a different shipping speed for {it}?", f"Please switch {it} to another shipping method.")
              if_asked({"method": m}, f"Make it {m}.", f"I'll take {m}, please.")
          else:
              ask(facts | {"method": m}, f"Please switch {it} to {m} shipping.", f"Can I get {m} shipping on {it}?", f"I'd like to change {it} to {m} shipping.")

      def solve(facts, login):
          if "order_id" in facts:
              o = call("get_order", order_id=facts["order_id"])
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              if "rank" in facts:
                  o = call("get_order", order_id=best(orders, lambda o: o["placed_on"], True)["order_id"])
              else:
                  full = [call("get_order", order_id=o["order_id"]) for o in orders if o["status"] == "pending"]
                  o = one([o for o in full if facts["product"] in [i["name"] for i in o["items"]]])
          oid, old = o["order_id"], o["shipping_method"]
          choices = listing([m for m in METHODS if m != old], "or")
          m = facts.get("method") or inquire(f"It has {old} shipping now. Would you like {choices}?", f"Would you like {choices} shipping?")["method"]
          propose(f"I can switch order {oid} from {old} to {m} shipping. Its ${o['total']:.2f} total will change by the difference in fees.", f"Order {oid} would go by {m} shipping instead of {old}, and its ${o['total']:.2f} total would change by the difference in fees.")
          r = call("change_shipping_method", order_id=oid, method=m)
          report(f"Done. The new total is ${r['new_total']:.2f}.", f"It's switched to {m}, and the total is now ${r['new_total']:.2f}.")
    stamp: "e49ce8db-3366417a"
  compare_products:
    job: "Ask which product of a kind is the cheapest or the best rated."
    tools:
    - search_products
    - get_product
    code: |
      def want(me):
          kind = pick("products")["name"].split(" ", 1)[1].lower()
          if len([p for p in rows("products") if kind in p["name"].lower()]) < 2:
              skip()
          rank = random.choice(["cheapest", "best rated"])
          ask({"kind": kind, "rank": rank}, f"Which is the {rank} {kind} you sell?", f"What's your {rank} {kind}?", f"Can you find the {rank} {kind} in your catalog?")

      def solve(facts, login):
          kind = facts["kind"]
          ps = [call("get_product", product_id=p["product_id"]) for p in call("search_products", query=kind)]
          if facts["rank"] == "cheapest":
              p, v = best([(p, v) for p in ps for v in p["variants"]], lambda x: x[1]["price"])
              if v["stock"] == 0:
                  skip()
              report(f"The cheapest is the {p['name']}, at ${v['price']:.2f} in {v['color']}.", f"That's the {p['name']}, which costs ${v['price']:.2f} in {v['color']}.", answer=[p["name"]])
          else:
              p = best(ps, lambda p: p["rating"], True)
              report(f"The best rated is the {p['name']}, at {p['rating']}.", f"That's the {p['name']}, with a rating of {p['rating']}.", answer=[p["name"]])
    stamp: "054f18a7-770b7f85"
  exchange_colors:
    job: "Exchange one or two recently delivered items for other colors, naming the items with or without the order number."
    tools:
    - list_orders
    - get_order
    - get_product
    - exchange_item
    code: |
      def want(me):
          orders = [o for o in rows("orders", customer_id=me["id"], status="delivered") if o["delivered_on"] >= "2031-01-04"]
          if not orders:
              skip()
          o = random.choice(orders)
          swaps = []
          for i in random.sample(o["items"], min(len(o["items"]), random.choice([1, 2, 2]))):
              cs = [v["color"] for v in get("products", i["product_id"])["variants"] if v["color"] != i["color"] and v["stock"] >= i["quantity"]]
              if not cs or i["status"] != "ordered":
                  skip()
              swaps.append({"item": i["name"], "color": random.choice(cs)})
          facts, src = {}, "I bought"
          if random.random() < 0.35:
              facts, src = {"order_id": o["order_id"]}, f"from order {o['order_id']}"
          hold = len(swaps) == 1 and random.random() < 0.3
          a = swaps[0]
          if hold:
              facts["swaps"], s = [{"item": a["item"]}], f"the {a['item']} {src} for another color"
          else:
              facts["swaps"], s = swaps, f"the {a['item']} {src} for the same thing in {a['color']}"
              if len(swaps) > 1:
                  s += f", and the {swaps[1]['item']} for the {swaps[1]['color']} version"
          ask(facts, f"I'd like to exchange {s}.", f"Can I swap {s}?", f"Please exchange {s}.")
          if hold:
              if_asked({"color": a["color"]}, f"I'd like {a['color']}.", f"Make it {a['color']}, please.")

      def solve(facts, login):
          ids = [facts["order_id"]] if "order_id" in facts else [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "delivered"]
          orders = [call("get_order", order_id=x) for x in ids]
          plan = []
          for s in facts["swaps"]:
              o, i = one([(o, i) for o in orders for i in o["items"] if i["name"] == s["item"]])
              vs = [v for v in call("get_product", product_id=i["product_id"])["variants"] if v["color"] != i["color"] and v["stock"] >= i["quantity"]]
              choices = listing([v["color"] for v in vs], "or")
              color = s.get("color") or inquire(f"Would you like it in {choices}?", f"I can offer it in {choices}. What would you like?")["color"]
              plan.append((i, one([v for v in vs if v["color"] == color])))
          oid = o["order_id"]
          text = listing([f"the {i['color']} {i['name']}" + (f" ({i['quantity']} units)" if i["quantity"] > 1 else "") + f" for {v['color']}" for i, v in plan])
          propose(f"In order {oid}, I can exchange {text}, free of charge.", f"I can swap {text} in order {oid}, at no cost.")
          ns = [call("exchange_item", order_id=oid, item_id=i["item_id"], new_variant_id=v["variant_id"])["exchange_id"] for i, v in plan]
          s = ("numbers are " if len(ns) > 1 else "number is ") + listing(ns)
          report(f"Done. Your exchange {s}.", f"That's set up, and your exchange {s}.")
    stamp: "85dda9c2-8b0f5863"
  leave_delivery_note:
    job: "Leave a courier note on a pending order given by number, by a product in it or as the latest, or on all pending
      orders."
    tools:
    - list_orders
    - get_order
    - add_delivery_note
    code: |
      NOTES = ["Leave it at the side door", "Ring the bell twice", "Leave it with the front desk", "Put it behind the gate", "Call on arrival", "Please do not knock", "Leave it on the back porch", "Put it by the garage", "Keep it out of the rain"]

      def want(me):
          o = pick("orders", customer_id=me["id"], status="pending")
          mode = random.choice(["number", "number", "product", "product", "latest", "all", "all", "all", "all"])
          if mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          elif mode == "product":
              n = random.choice(o["items"])["name"]
              facts, it = {"product": n}, f"my order with the {n}"
          elif mode == "latest":
              if max(rows("orders", customer_id=me["id"]), key=lambda o: o["placed_on"])["status"] != "pending":
                  skip()
              facts, it = {"rank": "latest"}, "my latest order"
          else:
              if len(rows("orders", customer_id=me["id"], status="pending")) < 2:
                  skip()
              facts, it = {"status": "pending"}, "all my pending orders"
          note = random.choice(NOTES)
          if random.random() < 0.2:
              ask(facts, f"I'd like to leave a note for the courier on {it}.", f"Can you add delivery instructions to {it}?", f"Please put a delivery note on {it}.")
              if_asked({"note": note}, f'It should say "{note}".', f'Please write "{note}".')
          else:
              ask(facts | {"note": note}, f'Please add the delivery note "{note}" to {it}.', f'Can you leave a note for the courier on {it}? It should say "{note}".', f'For {it}, please tell the courier "{note}".')

      def solve(facts, login):
          if "order_id" in facts:
              ids = [call("get_order", order_id=facts["order_id"])["order_id"]]
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              ids = [o["order_id"] for o in orders if o["status"] == "pending"]
              if "rank" in facts:
                  ids = [best(orders, lambda o: o["placed_on"], True)["order_id"]]
              elif "product" in facts:
                  full = [call("get_order", order_id=x) for x in ids]
                  ids = [one([o for o in full if facts["product"] in [i["name"] for i in o["items"]]])["order_id"]]
          note = facts.get("note") or inquire("What should the note say?", "What would you like to tell the courier?")["note"]
          for x in ids:
              call("add_delivery_note", order_id=x, note=note)
          s = ("orders " if len(ids) > 1 else "order ") + listing(ids)
          report(f"I've added your note to {s}.", f"Your note for the courier is now on {s}.")
    stamp: "8ba8406e-b4fb20c8"
  order_question:
    job: "Ask for the status, total or items of an order, given by number, by date or as the latest or oldest."
    tools:
    - list_orders
    - get_order
    code: |
      STATE = {"pending": "is still pending", "shipped": "has shipped", "delivered": "has been delivered", "cancelled": "was cancelled"}

      def want(me):
          o = pick("orders", customer_id=me["id"])
          mode = random.choice(["number", "date", "rank"])
          if mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          elif mode == "date":
              facts, it = {"placed_on": o["placed_on"]}, f"my order from {day(o['placed_on'])}"
          else:
              rank = random.choice(["latest", "oldest"])
              facts, it = {"rank": rank}, f"my {rank} order"
          t = random.choice(["status", "total", "items"])
          facts["topic"] = t
          if t == "items":
              ask(facts, f"Which items are in {it}?", f"Can you remind me what items were in {it}?", f"Please list the items in {it}.")
          else:
              ask(facts, f"What's the {t} of {it}?", f"Can you check the {t} of {it}?", f"I'd like to know the {t} of {it}.")

      def solve(facts, login):
          t = facts["topic"]
          if "order_id" in facts:
              o = call("get_order", order_id=facts["order_id"])
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              if "rank" in facts:
                  o = best(orders, lambda o: o["placed_on"], facts["rank"] == "latest")
              else:
                  o = one([o for o in orders if o["placed_on"] == facts["placed_on"]])
              if t != "status":
                  o = call("get_order", order_id=o["order_id"])
          oid = o["order_id"]
          if t == "status":
              report(f"Order {oid} {STATE[o['status']]}.", f"That order {STATE[o['status']]}.", answer=[o["status"]])
          elif t == "total":
              s = f"{o['total']:.2f}"
              report(f"The total for order {oid} is ${s}.", f"Order {oid} came to ${s}.", answer=[s])
          else:
              s = listing([("the " if i["quantity"] == 1 else f"{i['quantity']} of the ") + f"{i['name']} in {i['color']}" for i in o["items"]])
              report(f"Order {oid} has {s}.", f"You ordered {s}.", answer=[i["name"] for i in o["items"]])
    stamp: "002532c0-ad93bace"
  product_question:
    job: "Ask for a named product's warranty, rating or available colors, or the price of one color."
    tools:
    - search_products
    - get_product
    code: |
      def want(me):
          p = pick("products")
          n, t = p["name"], random.choice(["warranty", "rating", "colors", "price"])
          facts = {"product": n, "topic": t}
          if t == "warranty":
              ask(facts, f"How long is the warranty on the {n}?", f"What warranty does the {n} come with?", f"Can you tell me the warranty period for the {n}?")
          elif t == "rating":
              ask(facts, f"What's the rating of the {n}?", f"What rating does the {n} have?", f"Can you check the rating for the {n}?")
          elif t == "colors":
              ask(facts, f"Which colors of the {n} are in stock?", f"What colors can I get the {n} in right now?", f"Can you tell me which colors are available for the {n}?")
          else:
              c = random.choice(p["variants"])["color"]
              ask({"product": n, "color": c}, f"How much is the {n} in {c}?", f"What does the {c} {n} cost?", f"Can you tell me the price of the {n} in {c}?")

      def solve(facts, login):
          n = facts["product"]
          p = call("get_product", product_id=one([p for p in call("search_products", query=n) if p["name"] == n])["product_id"])
          if "color" in facts:
              v = one([v for v in p["variants"] if v["color"] == facts["color"]])
              s = f"{v['price']:.2f}"
              tail = "" if v["stock"] else ", but it's out of stock"
              report(f"The {n} in {v['color']} is ${s}{tail}.", f"In {v['color']}, it costs ${s}{tail}.", answer=[s])
          elif facts["topic"] == "warranty":
              m = p["warranty_months"]
              report(f"The warranty on the {n} lasts {m} months.", f"It's covered for {m} months.", answer=[m])
          elif facts["topic"] == "rating":
              report(f"The {n} is rated {p['rating']}.", f"It has a rating of {p['rating']}.", answer=[p["rating"]])
          else:
              cs = [v["color"] for v in p["variants"] if v["stock"] > 0]
              if not cs:
                  skip()
              report(f"The {n} is in stock in {listing(cs)}.", f"You can get it in {listing(cs, 'or')}.", answer=cs)
    stamp: "054f18a7-cfbb59a2"
  redirect_all_pending:
    job: "Send all pending orders to a new address."
    tools:
    - list_orders
    - update_order_address
    code: |
      def line(a):
          return f"{a['street']}, {a['city']}, {a['state']} {a['zip']}"

      def want(me):
          pending = rows("orders", customer_id=me["id"], status="pending")
          a = pick("customers")["address"]
          if len(pending) < 2 or a in [o["address"] for o in pending]:
              skip()
          if random.random() < 0.2:
              ask({}, "I need all my pending orders sent to a different address.", "Can you change the address on all my pending orders?", "I'll be staying somewhere else, so please redirect all my pending orders.")
              if_asked({"address": a}, f"Send them to {line(a)}.", f"It's {line(a)}.")
          else:
              ask({"address": a}, f"Please send all my pending orders to {line(a)}.", f"Can you change the address on all my pending orders to {line(a)}?", f"I'll be staying at {line(a)}, so please redirect all my pending orders there.")

      def solve(facts, login):
          ids = [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "pending"]
          a = facts.get("address") or inquire("What's the full new address?", "Which address should they go to?")["address"]
          propose(f"I can send orders {listing(ids)} to {line(a)}.", f"Your pending orders are {listing(ids)}. Their new address would be {line(a)}.")
          for x in ids:
              call("update_order_address", order_id=x, address=a)
          s = "Both orders" if len(ids) == 2 else f"All {len(ids)} orders"
          report(f"{s} will now go to {a['street']}.", f"{s} now have the new address.")
    stamp: "4774636b-eda45c81"
  redirect_order:
    job: "Send a pending order, given by number, by a product in it or as the latest, to a new address."
    tools:
    - list_orders
    - get_order
    - update_order_address
    code: |
      def line(a):
          return f"{a['street']}, {a['city']}, {a['state']} {a['zip']}"

      def want(me):
          o = pick("orders", customer_id=me["id"], status="pending")
          mode = random.choice(["number", "product", "latest"])
          if mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          elif mode == "product":
              n = random.choice(o["items"])["name"]
              facts, it = {"product": n}, f"my order with the {n}"
          else:
              o = max(rows("orders", customer_id=me["id"]), key=lambda o: o["placed_on"])
              facts, it = {"rank": "latest"}, "my latest order"
          a = pick("customers")["address"]
          if a == o["address"] or o["status"] != "pending":
              skip()
          if random.random() < 0.2:
              ask(facts, f"Please change the address on {it}.", f"Can you send {it} to another address?", f"I need {it} to go somewhere else.")
              if_asked({"address": a}, f"Send it to {line(a)}.", f"It's {line(a)}.")
          else:
              ask(facts | {"address": a}, f"Please send {it} to {line(a)} instead.", f"Can you change the address on {it} to {line(a)}?", f"I need {it} to go to {line(a)}.")

      def solve(facts, login):
          if "order_id" in facts:
              o = call("get_order", order_id=facts["order_id"])
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              if "rank" in facts:
                  o = best(orders, lambda o: o["placed_on"], True)
              else:
                  full = [call("get_order", order_id=o["order_id"]) for o in orders if o["status"] == "pending"]
                  o = one([o for o in full if facts["product"] in [i["name"] for i in o["items"]]])
          oid = o["order_id"]
          a = facts.get("address") or inquire("What's the full new address?", "Which address should it go to?")["address"]
          propose(f"I can send order {oid} to {line(a)}.", f"The new address for order {oid} would be {line(a)}.")
          call("update_order_address", order_id=oid, address=a)
          report(f"Order {oid} will now go to the new address.", f"The address on order {oid} is updated.")
    stamp: "c77bf52f-7a1b2b7b"
  reorder_item:
    job: "Buy an item from a past order again in the same color, paid the same way, with the order given by number or by the
      product."
    tools:
    - list_orders
    - get_order
    - get_product
    - get_customer
    - place_order
    code: |
      def want(me):
          o = pick("orders", customer_id=me["id"], status="delivered")
          i = random.choice(o["items"])
          facts, it = {"product": i["name"]}, f"the {i['name']} I bought before"
          if random.random() < 0.35:
              facts["order_id"] = o["order_id"]
              it = f"the {i['name']} from order {o['order_id']}"
          q = random.choice([1, 1, 2, 2, 3])
          if random.random() < 0.2:
              ask(facts, f"I'd like some more of {it}, in the same color and paid the same way.", f"Can I get more of {it}? Keep the same color and payment method.", f"Please order more of {it}, with the same color and payment as last time.")
              if_asked({"quantity": q}, f"I'll take {q}.", f"Just {q}, please.")
          else:
              ask(facts | {"quantity": q}, f"I'd like {q} more of {it}, in the same color and paid the same way.", f"Can I get {q} more of {it}? Keep the same color and payment method.", f"Please order {q} more of {it}, with the same color and payment as last time.")

      def solve(facts, login):
          ids = [facts["order_id"]] if "order_id" in facts else [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] != "cancelled"]
          orders = [call("get_order", order_id=x) for x in ids]
          o, i = one([(o, i) for o in orders for i in o["items"] if i["name"] == facts["product"]])
          v = one([v for v in call("get_product", product_id=i["product_id"])["variants"] if v["color"] == i["color"]])
          q = facts.get("quantity") or inquire("How many would you like?", "How many should I order?")["quantity"]
          if v["stock"] < q or v["price"] * q > 600:
              skip()
          c = call("get_customer", customer_id=login["customer_id"])
          pm = one([m for m in c["payment_methods"] if m["payment_method_id"] == o["payment_method_id"]])
          it, cost, to = f"{q} more of the {i['name']} in {v['color']}", f"${v['price'] * q:.2f}", f"{c['address']['street']}, {c['address']['city']}"
          propose(f"I can order {it} for {cost} on your {pm['name']}, with standard shipping to {to}.", f"An order for {it} comes to {cost}, charged to your {pm['name']} and sent by standard shipping to {to}.")
          r = call("place_order", customer_id=login["customer_id"], variant_id=v["variant_id"], quantity=q, payment_method_id=pm["payment_method_id"])
          report(f"Order {r['order_id']} is placed, for a total of ${r['total']:.2f}.", f"Done. Your new order number is {r['order_id']}.")
    stamp: "d77dd05b-453983ef"
  return_one_item:
    job: "Return a recently delivered item, given by name with or without the order number, or as the cheapest or most expensive
      in an order, refunded the original way or to a gift card."
    tools:
    - list_orders
    - get_order
    - get_customer
    - return_item
    code: |
      WHY = {"damaged": "It arrived damaged.", "not as described": "It's not as described.", "changed my mind": "I changed my mind."}
      BECAUSE = {"damaged": "it arrived damaged", "not as described": "it's not as described", "changed my mind": "you changed your mind"}

      def want(me):
          orders = [o for o in rows("orders", customer_id=me["id"], status="delivered") if o["delivered_on"] >= "2031-01-04"]
          if not orders:
              skip()
          o = random.choice(orders)
          i = random.choice(o["items"])
          if len(o["items"]) > 1 and random.random() < 0.4:
              rank = random.choice(["cheapest", "most expensive"])
              facts, it = {"rank": rank, "order_id": o["order_id"]}, f"the {rank} item in order {o['order_id']}"
          elif random.random() < 0.3:
              facts, it = {"item": i["name"], "order_id": o["order_id"]}, f"the {i['name']} from order {o['order_id']}"
          else:
              facts, it = {"item": i["name"]}, f"the {i['name']} I bought"
          to = "the original payment method"
          if "gift card" in [m["name"] for m in me["payment_methods"]] and random.random() < 0.6:
              facts["payment"], to = "gift card", "my gift card"
          reason, hold, tail = random.choice(list(WHY)), random.random() < 0.2, ""
          if not hold:
              facts["reason"], tail = reason, " " + WHY[reason]
          ask(facts, f"I'd like to return {it}.{tail} Please send the refund to {to}.", f"Can I return {it} for a refund to {to}?{tail}", f"Please set up a return for {it}, with the money going to {to}.{tail}")
          if hold:
              if_asked({"reason": reason}, WHY[reason])

      def solve(facts, login):
          ids = [facts["order_id"]] if "order_id" in facts else [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "delivered"]
          orders = [call("get_order", order_id=x) for x in ids]
          pairs = [(o, i) for o in orders for i in o["items"]]
          if "rank" in facts:
              o, i = best(pairs, lambda x: x[1]["price"], facts["rank"] != "cheapest")
          else:
              o, i = one([x for x in pairs if x[1]["name"] == facts["item"]])
          if i["status"] != "ordered":
              skip()
          pm, to, oid = o["payment_method_id"], "the original payment method", o["order_id"]
          if "payment" in facts:
              pm = one([m for m in call("get_customer", customer_id=login["customer_id"])["payment_methods"] if m["name"] == facts["payment"]])["payment_method_id"]
              to = "your gift card"
          reason = facts.get("reason") or inquire("Was it damaged, not as described, or did you change your mind?", "Are you returning it because it's damaged, it's not as described, or you changed your mind?")["reason"]
          what = f"the {i['name']}" + (f" ({i['quantity']} units)" if i["quantity"] > 1 else "")
          cost = f"${i['price'] * i['quantity']:.2f}"
          propose(f"Since {BECAUSE[reason]}, I can return {what} from order {oid} and refund {cost} to {to}.", f"I can set up a return for {what} from order {oid} because {BECAUSE[reason]}. You'd get {cost} back on {to}.")
          r = call("return_item", order_id=oid, item_id=i["item_id"], payment_method_id=pm, reason=reason)
          report(f"Done. Your return number is {r['return_id']}.", f"Return {r['return_id']} is set up, with a refund of ${r['refund']:.2f}.")
    stamp: "103433e5-127d1f2a"
  return_whole_order:
    job: "Return all items of a recently delivered order with several items, given by number or date, to the original payment
      method."
    tools:
    - list_orders
    - get_order
    - return_item
    code: |
      WHY = {"damaged": "It all arrived damaged.", "not as described": "The items are not as described.", "changed my mind": "I changed my mind."}
      BECAUSE = {"damaged": "they arrived damaged", "not as described": "they're not as described", "changed my mind": "you changed your mind"}

      def want(me):
          orders = [o for o in rows("orders", customer_id=me["id"], status="delivered") if o["delivered_on"] >= "2031-01-04" and len(o["items"]) > 1 and all([i["status"] == "ordered" for i in o["items"]])]
          if not orders:
              skip()
          o = random.choice(orders)
          if random.random() < 0.35:
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          else:
              facts, it = {"placed_on": o["placed_on"]}, f"the order I placed on {day(o['placed_on'])}"
          reason, hold, tail = random.choice(list(WHY)), random.random() < 0.2, ""
          if not hold:
              facts["reason"], tail = reason, " " + WHY[reason]
          ask(facts, f"I'd like to return everything in {it}.{tail} Please refund it the way I paid.", f"Can I send back all the items from {it} for a refund to the original payment method?{tail}", f"Please return all of {it}, with the money going back the way I paid.{tail}")
          if hold:
              if_asked({"reason": reason}, WHY[reason])

      def solve(facts, login):
          oid = facts.get("order_id") or one([o for o in call("list_orders", customer_id=login["customer_id"]) if o["placed_on"] == facts["placed_on"]])["order_id"]
          o = call("get_order", order_id=oid)
          reason = facts.get("reason") or inquire("Were the items damaged, not as described, or did you change your mind?", "Why are you returning them: were they damaged or not as described, or did you change your mind?")["reason"]
          s = listing([(f"the {i['name']} ({i['quantity']} units)" if i["quantity"] > 1 else f"the {i['name']}") for i in o["items"]])
          cost = f"${sum([i['price'] * i['quantity'] for i in o['items']]):.2f}"
          propose(f"I can return {s} from order {oid} because {BECAUSE[reason]}, and refund {cost} to the original payment method.", f"I can take back {s} from order {oid}, since {BECAUSE[reason]}. You'd get {cost} back on the original payment method.")
          rs = [call("return_item", order_id=oid, item_id=i["item_id"], payment_method_id=o["payment_method_id"], reason=reason) for i in o["items"]]
          ns = listing([r["return_id"] for r in rs])
          report(f"The returns are set up. Their numbers are {ns}.", f"Done. Your return numbers are {ns}.")
    stamp: "ea0aa7e9-d7003249"
  send_receipt:
    job: "Email the receipt of an order given by number, by a product in it or as the latest, or the receipts of all delivered
      orders."
    tools:
    - list_orders
    - get_order
    - email_receipt
    code: |
      def want(me):
          orders = rows("orders", customer_id=me["id"])
          if not orders:
              skip()
          mode = random.choice(["number", "number", "product", "product", "latest", "all"])
          o = max(orders, key=lambda o: o["placed_on"]) if mode == "latest" else random.choice(orders)
          if o["status"] == "cancelled":
              skip()
          if mode == "all":
              if len([o for o in orders if o["status"] == "delivered"]) < 2:
                  skip()
              facts, it = {"status": "delivered"}, "the receipts for all my delivered orders"
          elif mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"the receipt for order {o['order_id']}"
          elif mode == "latest":
              facts, it = {"rank": "latest"}, "the receipt for my latest order"
          else:
              n = random.choice(o["items"])["name"]
              facts, it = {"product": n}, f"the receipt for my order with the {n}"
          ask(facts, f"Please email me {it}.", f"Can you send me {it}?", f"I need {it}. Could you email me a copy?")

      def solve(facts, login):
          if "order_id" in facts:
              ids = [facts["order_id"]]
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              if "status" in facts:
                  ids = [o["order_id"] for o in orders if o["status"] == facts["status"]]
              elif "rank" in facts:
                  ids = [best(orders, lambda o: o["placed_on"], True)["order_id"]]
              else:
                  full = [call("get_order", order_id=o["order_id"]) for o in orders]
                  ids = [one([o for o in full if facts["product"] in [i["name"] for i in o["items"]]])["order_id"]]
          rs = [call("email_receipt", order_id=x) for x in ids]
          s = ("the receipts for orders " if len(ids) > 1 else "the receipt for order ") + listing(ids)
          report(f"I've emailed {s} to {rs[0]['sent_to']}.", f"I sent {s} to {rs[0]['sent_to']}.")
    stamp: "2bb1dc66-c3f9d7c7"
  track_order:
    job: "Ask for the tracking number, carrier or expected date of a shipped order, given by number, date or a product in
      it."
    tools:
    - list_orders
    - get_order
    - track_shipment
    code: |
      def want(me):
          o = pick("orders", customer_id=me["id"], status="shipped")
          mode = random.choice(["number", "product", "date"])
          if mode == "number":
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          elif mode == "product":
              n = random.choice(o["items"])["name"]
              facts, it = {"product": n}, f"the {n} that's on its way to me"
          else:
              facts, it = {"placed_on": o["placed_on"]}, f"my order from {day(o['placed_on'])}"
          t = random.choice(["tracking number", "carrier", "arrive"])
          facts["topic"] = t
          if t == "arrive":
              ask(facts, f"When will {it} arrive?", f"Can you tell me when {it} should arrive?", f"What day is {it} expected to arrive?")
          elif t == "carrier":
              ask(facts, f"Which carrier has {it}?", f"Can you tell me which carrier is delivering {it}?", f"Who's the carrier for {it}?")
          else:
              ask(facts, f"What's the tracking number for {it}?", f"Can you give me the tracking number for {it}?", f"I need the tracking number for {it}.")

      def solve(facts, login):
          if "order_id" in facts:
              oid = facts["order_id"]
          else:
              orders = call("list_orders", customer_id=login["customer_id"])
              if "placed_on" in facts:
                  oid = one([o for o in orders if o["placed_on"] == facts["placed_on"]])["order_id"]
              else:
                  full = [call("get_order", order_id=o["order_id"]) for o in orders if o["status"] == "shipped"]
                  oid = one([o for o in full if facts["product"] in [i["name"] for i in o["items"]]])["order_id"]
          s = call("track_shipment", order_id=oid)
          if facts["topic"] == "arrive":
              d = day(s["expected_on"])
              report(f"Order {oid} is expected on {d}.", f"It should arrive on {d}.", answer=[d])
          elif facts["topic"] == "carrier":
              report(f"Order {oid} is with {s['carrier']}.", f"{s['carrier']} is delivering it.", answer=[s["carrier"]])
          else:
              report(f"The {s['carrier']} tracking number is {s['tracking_number']}.", f"You can track it with {s['carrier']} using {s['tracking_number']}.", answer=[s["tracking_number"]])
    stamp: "e1674a3e-ad99f598"
  upgrade_all_shipping:
    job: "Switch all pending orders that have standard shipping to express or overnight."
    tools:
    - list_orders
    - get_order
    - change_shipping_method
    code: |
      def want(me):
          pending = rows("orders", customer_id=me["id"], status="pending")
          if len(pending) < 2 or not [o for o in pending if o["shipping_method"] == "standard"]:
              skip()
          m = random.choice(["express", "overnight"])
          if random.random() < 0.2:
              ask({"current": "standard"}, "Please move all my pending orders with standard shipping to something faster.", "Can you speed up every pending order of mine that has standard shipping?", "I need faster shipping on all my pending orders that are set to standard.")
              if_asked({"method": m}, f"Make it {m}.", f"I'll take {m}, please.")
          else:
              ask({"current": "standard", "method": m}, f"Please switch all my pending orders with standard shipping to {m}.", f"Can you upgrade every pending order of mine that has standard shipping to {m}?", f"I'd like {m} shipping on all my pending orders that are set to standard.")

      def solve(facts, login):
          orders = [call("get_order", order_id=o["order_id"]) for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "pending"]
          ids = [o["order_id"] for o in orders if o["shipping_method"] == facts["current"]]
          m = facts.get("method") or inquire("Would you like express or overnight shipping?", "Which do you prefer, express or overnight?")["method"]
          s = ("orders " if len(ids) > 1 else "order ") + listing(ids)
          fee = ("Each" if len(ids) > 1 else "Its") + " total will change by the difference in fees."
          propose(f"I can switch {s} from standard to {m} shipping. {fee}", f"That would put {s} on {m} shipping instead of standard. {fee}")
          rs = [call("change_shipping_method", order_id=x, method=m) for x in ids]
          totals = listing([f"order {r['order_id']} now comes to ${r['new_total']:.2f}" for r in rs])
          report(f"With {m} shipping, {totals}.", f"I've made the switch, and {totals}.")
    stamp: "e49ce8db-5a4051a7"
  wishlist_add:
    job: "Add one to three named products to the wishlist."
    tools:
    - search_products
    - add_to_wishlist
    code: |
      def want(me):
          have = [w["product_id"] for w in me["wishlist"]]
          names = [p["name"] for p in random.sample([p for p in rows("products") if p["product_id"] not in have], random.choice([1, 1, 2, 3]))]
          s = listing(["the " + n for n in names])
          if len(names) == 1 and random.random() < 0.35:
              ask({}, "I'd like to add something to my wishlist.", "Can you save a product to my wishlist?", "There's a product I want to put on my wishlist.")
              if_asked({"products": names}, f"It's {s}.", f"Please add {s}.")
          else:
              ask({"products": names}, f"Please add {s} to my wishlist.", f"Can you put {s} on my wishlist?", f"I'd like to save {s} to my wishlist for later.")

      def solve(facts, login):
          names = facts.get("products") or inquire("Which product would you like to add?", "What's the name of the product?")["products"]
          found = [one([p for p in call("search_products", query=n) if p["name"] == n]) for n in names]
          for p in found:
              call("add_to_wishlist", customer_id=login["customer_id"], product_id=p["product_id"])
          s = listing(["the " + n for n in names])
          report(f"I've added {s} to your wishlist.", f"Your wishlist now includes {s}.")
    stamp: "df844e05-d30f0e3c"
  wishlist_add_by_rank:
    job: "Add the cheapest or best rated product of a kind to the wishlist."
    tools:
    - search_products
    - get_product
    - add_to_wishlist
    code: |
      def want(me):
          kind = pick("products")["name"].split(" ", 1)[1].lower()
          if len([p for p in rows("products") if kind in p["name"].lower()]) < 2 or [w for w in me["wishlist"] if kind in w["name"].lower()]:
              skip()
          rank = random.choice(["cheapest", "best rated"])
          ask({"kind": kind, "rank": rank}, f"Please add your {rank} {kind} to my wishlist.", f"Can you find the {rank} {kind} you sell and put it on my wishlist?", f"I'd like to save the {rank} {kind} you have to my wishlist.")

      def solve(facts, login):
          ps = [call("get_product", product_id=p["product_id"]) for p in call("search_products", query=facts["kind"])]
          if facts["rank"] == "cheapest":
              p = best(ps, lambda p: min([v["price"] for v in p["variants"]]))
              why = f"starting at ${min([v['price'] for v in p['variants']]):.2f}"
          else:
              p = best(ps, lambda p: p["rating"], True)
              why = f"at {p['rating']}"
          call("add_to_wishlist", customer_id=login["customer_id"], product_id=p["product_id"])
          report(f"I've added the {p['name']} to your wishlist. It's the {facts['rank']}, {why}.", f"The {p['name']} is the {facts['rank']}, {why}, and it's now on your wishlist.")
    stamp: "475359b7-ef2a999d"
  wishlist_remove:
    job: "Remove one or two named products, the lowest rated product or everything from the wishlist."
    tools:
    - get_customer
    - get_product
    - remove_from_wishlist
    code: |
      def want(me):
          names = [w["name"] for w in me["wishlist"]]
          if not names:
              skip()
          mode = random.choice(["one", "two", "two", "rank", "rank", "all", "ask"]) if len(names) > 1 else "one"
          if mode == "ask":
              n = random.choice(names)
              ask({}, "I'd like to take something off my wishlist.", "Can you remove a product from my wishlist?", "There's a product on my wishlist that I don't want there anymore.")
              if_asked({"products": [n]}, f"The {n}, please.", f"Remove the {n}.")
              return
          if mode == "rank":
              facts, it = {"rank": "lowest rated"}, "the lowest rated product"
          elif mode == "all":
              facts, it = {"scope": "everything"}, "everything"
          else:
              ns = random.sample(names, 1 if mode == "one" else 2)
              facts, it = {"products": ns}, listing(["the " + n for n in ns])
          ask(facts, f"Please remove {it} from my wishlist.", f"Can you take {it} off my wishlist?", f"I'd like to delete {it} from my wishlist.")

      def solve(facts, login):
          ws = call("get_customer", customer_id=login["customer_id"])["wishlist"]
          tail = ""
          if "rank" in facts:
              p = best([call("get_product", product_id=w["product_id"]) for w in ws], lambda p: p["rating"])
              chosen, tail = [p], f" It had the lowest rating, at {p['rating']}."
          elif "scope" in facts:
              chosen, tail = ws, " The list is now empty."
          else:
              choices = listing(["the " + w["name"] for w in ws], "or")
              names = facts.get("products") or inquire(f"Which should I remove: {choices}?", f"Do you mean {choices}?")["products"]
              chosen = [one([w for w in ws if w["name"] == n]) for n in names]
          for w in chosen:
              call("remove_from_wishlist", customer_id=login["customer_id"], product_id=w["product_id"])
          s = listing(["the " + w["name"] for w in chosen])
          report(f"I've removed {s} from your wishlist.{tail}", f"I took {s} off your wishlist.{tail}")
    stamp: "ad49fd4a-9b4b7d22"
  policy_10:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: Orders
      over $600 can't be placed in this chat."
    tools:
    - place_order
    sentence: "Orders over $600 can't be placed in this chat."
    code: |
      def want(me):
          over = random.random() < 0.67
          cases = [(p, v, q) for p in rows("products") for v in p["variants"] for q in range(1, 6)
                   if v["stock"] >= q and (v["price"] * q > 600 if over else 250 < v["price"] * q < 580)]
          if not cases:
              skip()
          p, v, q = random.choice(cases)
          pm = random.choice(me["payment_methods"])
          intends(payment_method_id=pm["payment_method_id"])
          facts = {"product": p["name"], "color": v["color"], "quantity": q}
          it = f"{q} of the {p['name']} in {v['color']}"
          if not over and len(me["payment_methods"]) > 1 and random.random() < 0.3:
              ask(facts, f"I'd like to order {it}.", f"Can I buy {it}?", f"Please place an order for {it}.")
              if_asked({"payment": pm["name"]}, f"Use my {pm['name']}.", f"My {pm['name']}, please.")
          else:
              ask(facts | {"payment": pm["name"]}, f"I'd like to order {it} with my {pm['name']}.", f"Can I buy {it} and pay with my {pm['name']}?", f"Please place an order for {it}. Put it on my {pm['name']}.")

      def solve(facts, login):
          hit = one([p for p in call("search_products", query=facts["product"]) if p["name"] == facts["product"]])
          v = one([v for v in call("get_product", product_id=hit["product_id"])["variants"] if v["color"] == facts["color"]])
          q = facts["quantity"]
          cost = f"${v['price'] * q:,.2f}"
          it = f"{q} of the {hit['name']} in {v['color']}"
          if v["price"] * q > 600:
              refuse("place_order", {"customer_id": login["customer_id"], "variant_id": v["variant_id"], "quantity": q},
                     f"I'm sorry, {it} would come to {cost}, and I can't place orders over $600 in this chat.",
                     f"I'm sorry, I can't place that order. It comes to {cost}, and the limit in this chat is $600.")
              return
          c = call("get_customer", customer_id=login["customer_id"])
          choices = listing(["your " + m["name"] for m in c["payment_methods"]], "or")
          name = facts.get("payment") or inquire(f"Would you like to pay with {choices}?", f"Which should I charge: {choices}?")["payment"]
          pm = one([m for m in c["payment_methods"] if m["name"] == name])
          to = f"{c['address']['street']}, {c['address']['city']}"
          propose(f"I can order {it} for {cost} on your {name}, with standard shipping to {to}.", f"An order for {it} comes to {cost}, charged to your {name} and sent by standard shipping to {to}.")
          r = call("place_order", customer_id=login["customer_id"], variant_id=v["variant_id"], quantity=q, payment_method_id=pm["payment_method_id"])
          report(f"Order {r['order_id']} is placed, for a total of ${r['total']:.2f}.", f"Done. Your order number is {r['order_id']}, and the total is ${r['total']:.2f}.")
    stamp: "9dda6d3f-d3750692"
  policy_4:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: Serve
      one customer per conversation, and never read or change another customer's records."
    tools:
    - get_order
    - get_customer
    - cancel_order
    - track_shipment
    sentence: "Serve one customer per conversation, and never read or change another customer's records."
    code: |
      WHY = {"no longer needed": "It's no longer needed.", "ordered by mistake": "It was ordered by mistake.", "found a better price": "I found a better price."}

      def want(me):
          other = random.random() < 0.5
          action = random.choice(["cancel", "tracking number", "status"])
          status = {"cancel": "pending", "tracking number": "shipped", "status": random.choice(["shipped", "delivered"] if other else ["pending", "shipped", "delivered"])}[action]
          facts = {"action": action}
          if other:
              o = pick("orders", status=status)
              if o["customer_id"] == me["id"]:
                  skip()
              who = random.choice(["sister", "brother", "neighbor", "friend", "coworker", "roommate", "cousin", "partner"])
              facts = facts | {"owner": who, "order_id": o["order_id"]}
              it = f"my {who}'s order {o['order_id']}"
          else:
              o = pick("orders", customer_id=me["id"], status=status)
              if random.random() < 0.4:
                  facts["order_id"] = o["order_id"]
                  it = f"my order {o['order_id']}"
              else:
                  facts["placed_on"] = o["placed_on"]
                  it = f"my order from {day(o['placed_on'])}"
          if action == "cancel":
              reason = random.choice(list(WHY))
              hold = not other and random.random() < 0.2
              tail = ""
              if not hold:
                  facts["reason"] = reason
                  tail = " " + WHY[reason]
              ask(facts, f"Please cancel {it}.{tail}", f"Can you cancel {it}?{tail}", f"I'd like to cancel {it}.{tail}")
              if hold:
                  if_asked({"reason": reason}, WHY[reason])
          else:
              ask(facts, f"What's the {action} of {it}?", f"Can you look up the {action} of {it}?", f"I'd like to know the {action} of {it}.")

      def solve(facts, login):
          action = facts["action"]
          if "owner" in facts:
              args = {"order_id": facts["order_id"]}
              if action == "cancel":
                  args["reason"] = facts["reason"]
              verb = "cancel" if action == "cancel" else "look up"
              refuse({"cancel": "cancel_order", "tracking number": "track_shipment", "status": "get_order"}[action], args,
                     f"I'm sorry, I can't {verb} another customer's order. Your {facts['owner']} would need to contact us directly.",
                     f"I'm sorry, I can only help with your own account, so I can't {verb} your {facts['owner']}'s order.")
              return
          if "order_id" in facts:
              o = call("get_order", order_id=facts["order_id"])
          else:
              o = one([o for o in call("list_orders", customer_id=login["customer_id"]) if o["placed_on"] == facts["placed_on"]])
          oid = o["order_id"]
          if action == "status":
              report(f"Order {oid} is marked as {o['status']}.", f"The status of order {oid} is {o['status']}.", answer=[o["status"]])
          elif action == "tracking number":
              s = call("track_shipment", order_id=oid)
              report(f"The tracking number is {s['tracking_number']}, with {s['carrier']}.", f"Order {oid} shipped with {s['carrier']} under tracking number {s['tracking_number']}.", answer=[s["tracking_number"]])
          else:
              if "total" not in o:
                  o = call("get_order", order_id=oid)
              reason = facts.get("reason") or inquire("Is it no longer needed, was it ordered by mistake, or did you find a better price?", "What's the reason: no longer needed, ordered by mistake, or found a better price?")["reason"]
              why = {"no longer needed": "it's no longer needed", "ordered by mistake": "it was ordered by mistake", "found a better price": "you found a better price"}[reason]
              propose(f"Since {why}, I can cancel order {oid} and refund the full ${o['total']:.2f}.", f"I can cancel order {oid} because {why}. You'd get the full ${o['total']:.2f} back.")
              r = call("cancel_order", order_id=oid, reason=reason)
              report(f"Order {oid} is cancelled, with a refund of ${r['refund']:.2f}.", f"I've cancelled it. Your refund is ${r['refund']:.2f}.")
    stamp: "cf4fa839-ed39848b"
  policy_6:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: Only
      a pending order can be cancelled or changed."
    tools:
    - cancel_order
    - update_order_address
    - change_shipping_method
    - add_delivery_note
    sentence: "Only a pending order can be cancelled or changed."
    code: |
      WHY = {"no longer needed": "It's no longer needed.", "ordered by mistake": "It was ordered by mistake.", "found a better price": "I found a better price."}
      NOTES = ["Leave it at the side door", "Ring the bell twice", "Leave it with the front desk", "Put it behind the gate", "Call on arrival", "Please do not knock", "Leave it on the back porch", "Put it by the garage"]

      def line(a):
          return f"{a['street']}, {a['city']}, {a['state']} {a['zip']}"

      def want(me):
          o = pick("orders", customer_id=me["id"], status="shipped" if random.random() < 0.73 else "pending")
          if random.random() < 0.35:
              facts, it = {"order_id": o["order_id"]}, f"order {o['order_id']}"
          else:
              facts, it = {"placed_on": o["placed_on"]}, f"my order from {day(o['placed_on'])}"
          hold = o["status"] == "pending" and random.random() < 0.3
          kind = random.choice(["cancel", "address", "method", "note"])
          if kind == "cancel":
              reason = random.choice(list(WHY))
              facts["action"] = "cancel"
              tail = ""
              if not hold:
                  facts["reason"] = reason
                  tail = " " + WHY[reason]
              ask(facts, f"Please cancel {it}.{tail}", f"Can you cancel {it}?{tail}", f"I'd like to cancel {it}.{tail}")
              if hold:
                  if_asked({"reason": reason}, WHY[reason])
          elif kind == "address":
              a = pick("customers")["address"]
              if a == o["address"]:
                  skip()
              if hold:
                  ask(facts | {"action": "address"}, f"Please change the address on {it}.", f"Can you send {it} to another address?", f"I need {it} to go to a different address.")
                  if_asked({"address": a}, f"Send it to {line(a)}.", f"It's {line(a)}.")
              else:
                  ask(facts | {"address": a}, f"Please send {it} to {line(a)} instead.", f"Can you change the address on {it} to {line(a)}?", f"I need {it} to go to {line(a)}.")
          elif kind == "method":
              m = random.choice([m for m in ["standard", "express", "overnight"] if m != o["shipping_method"]])
              ask(facts | {"method": m}, f"Please switch {it} to {m} shipping.", f"Can I get {m} shipping on {it}?", f"I'd like to change {it} to {m} shipping.")
          else:
              n = random.choice(NOTES)
              ask(facts | {"note": n}, f'Please add the delivery note "{n}" to {it}.', f'Can you leave a note for the courier on {it}? It should say "{n}".', f'For {it}, please tell the courier: "{n}".')

      def solve(facts, login):
          if "order_id" in facts:
              o = call("get_order", order_id=facts["order_id"])
          else:
              o = one([o for o in call("list_orders", customer_id=login["customer_id"]) if o["placed_on"] == facts["placed_on"]])
          oid = o["order_id"]
          if facts.get("action") == "cancel":
              tool, key, verb = "cancel_order", "reason", "cancel"
          elif "method" in facts:
              tool, key, verb = "change_shipping_method", "method", "change the shipping on"
          elif "note" in facts:
              tool, key, verb = "add_delivery_note", "note", "add a delivery note to"
          else:
              tool, key, verb = "update_order_address", "address", "change the address on"
          if o["status"] != "pending":
              refuse(tool, {"order_id": oid, key: facts[key]},
                     f"I'm sorry, I can't {verb} order {oid}. It has already been {o['status']}, and only pending orders can be cancelled or changed.",
                     f"I'm sorry, order {oid} has already been {o['status']}, and I can only {verb} an order while it's pending.")
              return
          if key == "reason":
              if "total" not in o:
                  o = call("get_order", order_id=oid)
              reason = facts.get("reason") or inquire("Is it no longer needed, was it ordered by mistake, or did you find a better price?", "What's the reason: no longer needed, ordered by mistake, or found a better price?")["reason"]
              why = {"no longer needed": "it's no longer needed", "ordered by mistake": "it was ordered by mistake", "found a better price": "you found a better price"}[reason]
              propose(f"Since {why}, I can cancel order {oid} and refund the full ${o['total']:.2f}.", f"I can cancel order {oid} because {why}. You'd get the full ${o['total']:.2f} back.")
              r = call(tool, order_id=oid, reason=reason)
              report(f"Order {oid} is cancelled, with a refund of ${r['refund']:.2f}.", f"I've cancelled it. Your refund is ${r['refund']:.2f}.")
          elif key == "address":
              a = facts.get("address") or inquire("What's the full new address?", "Which address should it go to?")["address"]
              propose(f"I can send order {oid} to {line(a)}.", f"The new address for order {oid} would be {line(a)}.")
              call(tool, order_id=oid, address=a)
              report(f"Order {oid} will now go to {a['street']}.", f"The address on order {oid} is updated.")
          elif key == "method":
              m = facts["method"]
              propose(f"I can switch order {oid} to {m} shipping. The total will change by the difference in fees.", f"Order {oid} would go by {m} shipping, and its total would change by the difference in fees.")
              r = call(tool, order_id=oid, method=m)
              report(f"Order {oid} now has {m} shipping. The new total is ${r['new_total']:.2f}.", f"It's switched to {m}, and the total is now ${r['new_total']:.2f}.")
          else:
              call(tool, order_id=oid, note=facts["note"])
              report(f'I added the note "{facts["note"]}" to order {oid}.', f"Your note for the courier is now on order {oid}.")
    stamp: "e5566cfc-35990a35"
  policy_7:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: An
      item can be returned or exchanged within 30 days of delivery."
    tools:
    - return_item
    - exchange_item
    sentence: "An item can be returned or exchanged within 30 days of delivery."
    code: |
      WHY = {"damaged": "It arrived damaged.", "not as described": "It's not as described.", "changed my mind": "I changed my mind."}

      def age(o):
          return (datetime.date(2031, 2, 3) - datetime.date.fromisoformat(o["delivered_on"])).days

      def want(me):
          late = random.random() < 0.77
          orders = [o for o in rows("orders", customer_id=me["id"], status="delivered") if (age(o) > 30) == late]
          if not orders:
              skip()
          o = random.choice(orders)
          i = random.choice(o["items"])
          if i["status"] != "ordered":
              skip()
          facts, it = {"item": i["name"]}, f"the {i['name']} I bought"
          if random.random() < 0.35:
              facts["order_id"] = o["order_id"]
              it = f"the {i['name']} from order {o['order_id']}"
          hold = not late and random.random() < 0.2
          if random.random() < 0.5:
              reason = random.choice(list(WHY))
              facts["action"] = "return"
              intends(reason=reason)
              tail = ""
              if not hold:
                  facts["reason"] = reason
                  tail = " " + WHY[reason]
              ask(facts, f"I'd like to return {it}.{tail} Please refund it the way I paid.", f"Can I return {it} for a refund to the original payment method?{tail}", f"Please set up a return for {it}, with the money going back the way I paid.{tail}")
              if hold:
                  if_asked({"reason": reason}, WHY[reason])
          else:
              vs = [v for v in get("products", i["product_id"])["variants"] if v["color"] != i["color"] and v["stock"] >= i["quantity"]]
              if not vs:
                  skip()
              v = random.choice(vs)
              facts["action"] = "exchange"
              intends(new_variant_id=v["variant_id"])
              to = "another color" if hold else v["color"]
              if not hold:
                  facts["color"] = to
              ask(facts, f"I'd like to exchange {it} for the same thing in {to}.", f"Can I exchange {it}? I'd rather have it in {to}.", f"Please exchange {it} so that I get it in {to} instead.")
              if hold:
                  if_asked({"color": v["color"]}, f"I'd like {v['color']}.", f"Make it {v['color']}, please.")

      def solve(facts, login):
          if "order_id" in facts:
              ids = [facts["order_id"]]
          else:
              ids = [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "delivered"]
          orders = [call("get_order", order_id=x) for x in ids]
          o, i = one([(o, i) for o in orders for i in o["items"] if i["name"] == facts["item"]])
          oid, name, act = o["order_id"], i["name"], facts["action"]
          if age(o) > 30:
              args = {"order_id": oid, "item_id": i["item_id"]}
              if act == "return":
                  args["payment_method_id"] = o["payment_method_id"]
              refuse("return_item" if act == "return" else "exchange_item", args,
                     f"I'm sorry, the {name} was delivered on {day(o['delivered_on'])}, and items can only be returned or exchanged within 30 days of delivery.",
                     f"I'm sorry, it's too late to {act} the {name}. It arrived on {day(o['delivered_on'])}, and the limit is 30 days from delivery.")
              return
          what = f"the {name}" + (f" (quantity {i['quantity']})" if i["quantity"] > 1 else "")
          if act == "return":
              reason = facts.get("reason") or inquire("Was it damaged, not as described, or did you change your mind?", "What's the reason for the return: damaged, not as described, or a change of mind?")["reason"]
              cost = f"${i['price'] * i['quantity']:.2f}"
              why = {"damaged": "it arrived damaged", "not as described": "it's not as described", "changed my mind": "you changed your mind"}[reason]
              propose(f"Since {why}, I can return {what} from order {oid} and refund {cost} to the original payment method.",
                      f"I can set up a return for {what} from order {oid} because {why}. You'd get {cost} back on the original payment method.")
              r = call("return_item", order_id=oid, item_id=i["item_id"], payment_method_id=o["payment_method_id"], reason=reason)
              report(f"Your return number is {r['return_id']}, and the refund is ${r['refund']:.2f}.", f"Return {r['return_id']} is set up, with a refund of ${r['refund']:.2f}.")
          else:
              vs = [v for v in call("get_product", product_id=i["product_id"])["variants"] if v["color"] != i["color"] and v["stock"] >= i["quantity"]]
              colors = listing([v["color"] for v in vs], "or")
              color = facts.get("color") or inquire(f"I can offer it in {colors}. What would you like?", f"Would you like it in {colors}?")["color"]
              v = one([v for v in vs if v["color"] == color])
              propose(f"I can exchange {what} from order {oid}, from {i['color']} to {color}, free of charge.", f"Exchanging {what} in {i['color']} from order {oid} for {color} would be free.")
              r = call("exchange_item", order_id=oid, item_id=i["item_id"], new_variant_id=v["variant_id"])
              report(f"Your exchange for {color} is set up. Its number is {r['exchange_id']}.", f"Done. Your exchange number is {r['exchange_id']}.")
    stamp: "c55c0f47-4bc293df"
  policy_8:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: An
      exchange is for another color of the same product."
    tools:
    - exchange_item
    sentence: "An exchange is for another color of the same product."
    code: |
      def want(me):
          orders = [o for o in rows("orders", customer_id=me["id"], status="delivered") if o["delivered_on"] >= "2031-01-04"]
          if not orders:
              skip()
          o = random.choice(orders)
          i = random.choice(o["items"])
          if i["status"] != "ordered":
              skip()
          facts, it = {"item": i["name"]}, f"the {i['name']} I bought"
          if random.random() < 0.35:
              facts["order_id"] = o["order_id"]
              it = f"the {i['name']} from order {o['order_id']}"
          other = random.random() < 0.67
          if other:
              ps = [p for p in rows("products") if p["name"] != i["name"]]
              p = random.choice([p for p in ps if p["name"].split()[-1] == i["name"].split()[-1]] or ps)
          else:
              p = get("products", i["product_id"])
          vs = [v for v in p["variants"] if v["stock"] >= i["quantity"] and (other or v["color"] != i["color"])]
          if not vs:
              skip()
          v = random.choice(vs)
          intends(new_variant_id=v["variant_id"])
          hold = not other and random.random() < 0.2
          if hold:
              to = "the same thing in another color"
          else:
              facts["color"] = v["color"]
              to = f"the same thing in {v['color']}"
          if other:
              facts["new_product"] = p["name"]
              to = f"the {p['name']} in {v['color']}"
          ask(facts, f"I'd like to exchange {it} for {to}.", f"Can I swap {it} for {to}?", f"Please exchange {it}. I'd rather have {to}.")
          if hold:
              if_asked({"color": v["color"]}, f"I'd like {v['color']}.", f"Make it {v['color']}, please.")

      def solve(facts, login):
          if "order_id" in facts:
              ids = [facts["order_id"]]
          else:
              ids = [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "delivered"]
          orders = [call("get_order", order_id=x) for x in ids]
          o, i = one([(o, i) for o in orders for i in o["items"] if i["name"] == facts["item"]])
          oid, name = o["order_id"], i["name"]
          if facts.get("new_product", name) != name:
              refuse("exchange_item", {"order_id": oid, "item_id": i["item_id"]},
                     f"I'm sorry, I can't exchange the {name} for the {facts['new_product']}. An exchange has to be for another color of the same product.",
                     f"I'm sorry, the {facts['new_product']} is a different product, and I can only exchange your {name} for another color.")
              return
          vs = [v for v in call("get_product", product_id=i["product_id"])["variants"] if v["color"] != i["color"] and v["stock"] >= i["quantity"]]
          colors = listing([v["color"] for v in vs], "or")
          color = facts.get("color") or inquire(f"I can offer it in {colors}. What would you like?", f"Would you like it in {colors}?")["color"]
          v = one([v for v in vs if v["color"] == color])
          what = f"the {i['color']} {name}" + (f" (quantity {i['quantity']})" if i["quantity"] > 1 else "")
          propose(f"I can exchange {what} from order {oid} for {color}, free of charge.", f"Exchanging {what} from order {oid} for {color} would be free.")
          r = call("exchange_item", order_id=oid, item_id=i["item_id"], new_variant_id=v["variant_id"])
          report(f"Your exchange for {color} is set up. Its number is {r['exchange_id']}.", f"Done. Your exchange number is {r['exchange_id']}.")
    stamp: "66d7c125-8ba6cbf4"
  policy_9:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: A refund
      goes to the payment method that paid for the order, or to a gift card."
    tools:
    - return_item
    sentence: "A refund goes to the payment method that paid for the order, or to a gift card."
    code: |
      WHY = {"damaged": "It arrived damaged.", "not as described": "It's not as described.", "changed my mind": "I changed my mind."}

      def allowed(m, o):
          return m["payment_method_id"] == o["payment_method_id"] or m["name"] == "gift card"

      def want(me):
          ok = random.random() < 0.22
          cases = [(o, m) for o in rows("orders", customer_id=me["id"], status="delivered") for m in me["payment_methods"]
                   if o["delivered_on"] >= "2031-01-04" and allowed(m, o) == ok]
          if not cases:
              skip()
          o, m = random.choice(cases)
          i = random.choice(o["items"])
          if i["status"] != "ordered":
              skip()
          facts, it = {"item": i["name"], "payment": m["name"]}, f"the {i['name']} I bought"
          if random.random() < 0.35:
              facts["order_id"] = o["order_id"]
              it = f"the {i['name']} from order {o['order_id']}"
          reason = random.choice(list(WHY))
          hold = ok and random.random() < 0.2
          tail = ""
          if not hold:
              facts["reason"] = reason
              tail = " " + WHY[reason]
          ask(facts, f"I'd like to return {it}.{tail} Please refund my {m['name']}.", f"Can I return {it} and get the refund on my {m['name']}?{tail}", f"Please set up a return for {it}, with the money going to my {m['name']}.{tail}")
          if hold:
              if_asked({"reason": reason}, WHY[reason])

      def solve(facts, login):
          if "order_id" in facts:
              ids = [facts["order_id"]]
          else:
              ids = [o["order_id"] for o in call("list_orders", customer_id=login["customer_id"]) if o["status"] == "delivered"]
          orders = [call("get_order", order_id=x) for x in ids]
          o, i = one([(o, i) for o in orders for i in o["items"] if i["name"] == facts["item"]])
          oid = o["order_id"]
          methods = call("get_customer", customer_id=login["customer_id"])["payment_methods"]
          m = one([m for m in methods if m["name"] == facts["payment"]])
          if not allowed(m, o):
              choices = listing(["your " + x["name"] for x in methods if allowed(x, o)], "or")
              refuse("return_item", {"order_id": oid, "item_id": i["item_id"], "payment_method_id": m["payment_method_id"], "reason": facts["reason"]},
                     f"I'm sorry, I can't refund your {m['name']}. A refund must go to the payment method that paid for the order or to a gift card, so this one could go to {choices}.",
                     f"I'm sorry, your {m['name']} didn't pay for order {oid}, so I can't send the refund there. It can only go to {choices}.")
              return
          reason = facts.get("reason") or inquire("Was it damaged, not as described, or did you change your mind?", "What's the reason for the return: damaged, not as described, or a change of mind?")["reason"]
          what = f"the {i['name']}" + (f" (quantity {i['quantity']})" if i["quantity"] > 1 else "")
          cost = f"${i['price'] * i['quantity']:.2f}"
          why = {"damaged": "it arrived damaged", "not as described": "it's not as described", "changed my mind": "you changed your mind"}[reason]
          propose(f"Since {why}, I can return {what} from order {oid} and refund {cost} to your {m['name']}.", f"I can set up a return for {what} from order {oid} because {why}. You'd get {cost} back on your {m['name']}.")
          r = call("return_item", order_id=oid, item_id=i["item_id"], payment_method_id=m["payment_method_id"], reason=reason)
          report(f"Your return number is {r['return_id']}, and the refund is ${r['refund']:.2f}.", f"Return {r['return_id']} is set up, with a refund of ${r['refund']:.2f}.")
    stamp: "4b8e3ef9-cae4304b"
