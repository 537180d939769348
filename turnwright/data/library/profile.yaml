format: 1
domain: library
model: "a frontier model"
records:
  actor: members
  stamp: "d6d465c0-b1571823"
tools:
  find_member:
    effect: login
    does: "look up members"
    public: true
    login:
      email: email
    stamp: "a306177e-bc23e821"
  list_loans:
    effect: read
    does: "list loans"
    code: |
      def test(me):
          if not call('list_loans', member_id=me['id']):
              skip()
    stamp: "27d189b4-e13f5210"
  search_books:
    effect: read
    does: "search for books"
    public: true
    code: |
      def test(me):
          call('search_books', title=pick('books')['title'])
    stamp: "cc556043-5950b675"
  renew_loan:
    effect: write
    does: "renew loans"
    code: |
      def test(me):
          loan = pick('loans', member_id=me['id'])
          if loan['renewals'] >= 2:
              skip()
          call('renew_loan', loan_id=loan['loan_id'])
    stamp: "191a50fe-b056fa1b"
  reserve_book:
    effect: write
    does: "reserve books"
    confirm: true
    code: |
      def test(me):
          b = pick('books')
          if b['copies'] < 1 or b['book_id'] in me['reserved']:
              skip()
          call('reserve_book', member_id=me['id'], book_id=b['book_id'])
    stamp: "0f31f4e1-da54c969"
glossary:
  tools:
    find_member: {verb: find, object: member, action: search}
    list_loans: {verb: list, object: loans, action: read}
    search_books: {verb: search, object: books, action: search}
    renew_loan: {verb: renew, object: loan, action: other}
    reserve_book: {verb: reserve, object: book, action: buy}
  fields:
    author: {role: [detail, person], label: author}
    book_id: {role: id, label: "book ID", noun: book}
    books: {label: books, noun: book}
    copies: {label: "number of copies"}
    due: {label: "due date", format: date}
    email: {role: detail, label: "email address", format: email}
    loan_id: {role: id, label: "loan ID", noun: loan}
    loans: {label: loans, noun: loan}
    member_id: {role: id, label: "member ID", noun: member}
    members: {label: members, noun: member}
    name: {role: name, label: name}
    pickup_deadline: {label: "pickup deadline", format: date}
    renewals: {label: "number of renewals"}
    reserved: {label: "reserved books"}
    title: {role: name, label: title}
  records:
    book: {called: book, sort: work}
    loan: {called: loan, sort: holding}
    member: {called: member, sort: person}
policy:
- sentence: "You help library members."
  enforced_by: information
  stamp: "d6d465c0-257e7345"
- sentence: "Identify the member by email before you use their account."
  enforced_by: setting
  setting: login
  stamp: "d6d465c0-3cd71df5"
- sentence: "Get their agreement before you reserve a book."
  enforced_by: setting
  tools:
  - reserve_book
  setting: confirm
  stamp: "d6d465c0-8fd130b3"
- sentence: "A loan can be renewed twice at most."
  enforced_by: tool
  tools:
  - renew_loan
  stamp: "d6d465c0-d2f40db1"
workflows:
  book_question:
    job: "Ask who wrote a named book or how many copies it has."
    tools:
    - search_books
    code: |
      def want(me):
          t = pick("books")["title"]
          if random.random() < 0.5:
              ask({"title": t}, f"Who wrote {t}?", f"Who's the author of {t}?", f"Can you tell me who {t} is by?")
          else:
              ask({"title": t, "topic": "copies"}, f"How many copies of {t} are available?", f"Can you check how many copies of {t} you have in?", f"I'd like to know how many copies of {t} are left.")

      def solve(facts, login):
          t = facts["title"]
          b = one([b for b in call("search_books", title=t) if b["title"] == t])
          if "topic" in facts:
              n = b["copies"]
              s = f"{n} " + ("copy" if n == 1 else "copies")
              report(f"We have {s} of {t} available.", f"{t} has {s} available right now.", answer=[n])
          else:
              report(f"{t} is by {b['author']}.", f"{b['author']} wrote it.", answer=[b["author"]])
    stamp: "3601424f-705ed49f"
  loan_question:
    job: "Ask which books are on loan, when a named one is due, or which is due first."
    tools:
    - list_loans
    code: |
      def want(me):
          t = pick("loans", member_id=me["id"])["title"]
          mode = random.choice(["list", "due", "first"])
          if mode == "list":
              ask({}, "Which books do I have out?", "Can you list the books I have on loan?", "What do I have checked out right now?")
          elif mode == "due":
              ask({"title": t}, f"When is {t} due?", f"When do I need to bring back {t}?", f"Can you check my due date for {t}?")
          else:
              if len(rows("loans", member_id=me["id"])) < 2:
                  skip()
              ask({"rank": "first"}, "Which of my books is due first?", "Which book do I need to return first?", "Can you tell me which of my loans comes due first?")

      def solve(facts, login):
          loans = call("list_loans", member_id=login["member_id"])
          if "title" in facts:
              x = one([x for x in loans if x["title"] == facts["title"]])
              d = day(x["due"])
              report(f"{x['title']} is due on {d}.", f"It's due back on {d}.", answer=[d])
          elif "rank" in facts:
              x = best(loans, lambda x: x["due"])
              report(f"{x['title']} is due first, on {day(x['due'])}.", f"That's {x['title']}, due on {day(x['due'])}.", answer=[x["title"]])
          else:
              ts = [x["title"] for x in loans]
              report(f"You have {listing(ts)} on loan.", f"You've checked out {listing(ts)}.", answer=ts)
    stamp: "1d7c17da-79b8adb8"
  renew_all:
    job: "Renew all loans that can still be renewed, or all of those due before a date."
    tools:
    - list_loans
    - renew_loan
    code: |
      def want(me):
          loans = rows("loans", member_id=me["id"])
          if len([x for x in loans if x["renewals"] < 2]) < 2:
              skip()
          if random.random() < 0.45:
              ask({}, "Please renew all my loans that can still be renewed.", "Can you renew every book of mine that's eligible?", "I'd like to extend all the loans that I'm still allowed to.")
          else:
              d = f"2031-02-{random.randint(10, 18)}"
              hit = [x for x in loans if x["due"] < d]
              if not hit or [x for x in hit if x["renewals"] >= 2]:
                  skip()
              ask({"date": d}, f"Please renew all my books that are due before {day(d)}.", f"I'm away until {day(d)}. Can you renew everything that's due before then?", f"I'd like to extend every loan of mine that's due before {day(d)}.")

      def solve(facts, login):
          loans = [x for x in call("list_loans", member_id=login["member_id"]) if "date" not in facts or x["due"] < facts["date"]]
          done = [(x["title"], day(call("renew_loan", loan_id=x["loan_id"])["due"])) for x in loans if x["renewals"] < 2]
          left = [x["title"] for x in loans if x["renewals"] >= 2]
          tail = (f" {listing(left)} " + ("has" if len(left) == 1 else "have") + " already reached the limit of two renewals.") if left else ""
          report("I've renewed " + listing([f"{t} until {d}" for t, d in done]) + "." + tail, "Done. " + listing([f"{t} is now due on {d}" for t, d in done]) + "." + tail)
    stamp: "3d873bbb-43477abe"
  renew_and_reserve:
    job: "Renew a named loan and reserve another book by title in one request."
    tools:
    - list_loans
    - search_books
    - renew_loan
    - reserve_book
    code: |
      def want(me):
          x, b = pick("loans", member_id=me["id"]), pick("books")
          if x["renewals"] >= 2 or b["copies"] < 1 or b["book_id"] in me["reserved"] or rows("loans", member_id=me["id"], title=b["title"]):
              skip()
          t, n = x["title"], b["title"]
          if random.random() < 0.2:
              ask({"renew": t}, f"Please renew {t}. I'd also like to reserve another book.", f"Can you extend my loan of {t} and put another book on hold for me?", f"I need to renew {t}, and there's a book I want to reserve too.")
              if_asked({"reserve": n}, f"It's {n}.", f"{n}, please.")
          else:
              ask({"renew": t, "reserve": n}, f"Please renew {t} and reserve {n} for me.", f"Can you extend my loan of {t} and put {n} on hold?", f"I'd like to reserve {n}, and I also need to renew {t}.")

      def solve(facts, login):
          t = facts["renew"]
          n = facts.get("reserve") or inquire("Which book would you like to reserve?", "What's the title of the book you want held?")["reserve"]
          x = one([x for x in call("list_loans", member_id=login["member_id"]) if x["title"] == t])
          b = one([b for b in call("search_books", title=n) if b["title"] == n])
          propose(f"I can renew {t} for two weeks and reserve {n} by {b['author']}.", f"I can extend {t} by two weeks and hold a copy of {n} by {b['author']} for you.")
          due = day(call("renew_loan", loan_id=x["loan_id"])["due"])
          d = day(call("reserve_book", member_id=login["member_id"], book_id=b["book_id"])["pickup_deadline"])
          report(f"{t} is now due on {due}, and {n} is on hold until {d}.", f"{t} is renewed until {due}. Please pick up {n} by {d}.")
    stamp: "efe0d6e4-e84873e2"
  renew_chosen:
    job: "Renew one or two loans by title, or the one due first or last."
    tools:
    - list_loans
    - renew_loan
    code: |
      def want(me):
          loans = rows("loans", member_id=me["id"])
          ok = [x["title"] for x in loans if x["renewals"] < 2]
          if not ok:
              skip()
          if len(loans) > 1 and random.random() < 0.4:
              rank = random.choice(["first", "last"])
              ask({"rank": rank}, f"Please renew the book of mine that's due {rank}.", f"Can you extend whichever of my loans is due {rank}?", f"I'd like to renew my loan that comes due {rank}.")
              return
          ts = random.sample(ok, min(len(ok), random.choice([1, 2, 2])))
          s = listing(ts)
          if len(ts) == 1 and len(ok) > 1 and random.random() < 0.6:
              ask({}, "I'd like to renew one of my books.", "Can you extend one of my loans?", "I need more time with a book I borrowed.")
              if_asked({"titles": ts}, f"It's {s}.", f"{s}, please.")
          else:
              ask({"titles": ts}, f"Please renew {s}.", f"Can you renew {s} for me?", f"I need more time with {s}. Could I get a renewal?")

      def solve(facts, login):
          loans = call("list_loans", member_id=login["member_id"])
          if "rank" in facts:
              chosen = [best(loans, lambda x: x["due"], facts["rank"] == "last")]
          else:
              choices = listing([x["title"] for x in loans if x["renewals"] < 2], "or")
              ts = facts.get("titles") or inquire(f"Which should I renew: {choices}?", f"Do you mean {choices}?")["titles"]
              chosen = [one([x for x in loans if x["title"] == t]) for t in ts]
          if [x for x in chosen if x["renewals"] >= 2]:
              skip()
          done = [(x["title"], day(call("renew_loan", loan_id=x["loan_id"])["due"])) for x in chosen]
          report("I've renewed " + listing([f"{t} until {d}" for t, d in done]) + ".", "Done. " + listing([f"{t} is now due on {d}" for t, d in done]) + ".")
    stamp: "3d873bbb-af3bd814"
  renew_if_due:
    job: "Renew a named loan if it is due before a given date, and otherwise just tell its due date."
    tools:
    - list_loans
    - renew_loan
    code: |
      def want(me):
          x = pick("loans", member_id=me["id"])
          d = (datetime.date.fromisoformat(x["due"]) + datetime.timedelta(days=random.choice([-6, -4, -2, 2, 3, 5, 7, 9]))).isoformat()
          if x["renewals"] >= 2 or d <= "2031-02-04":
              skip()
          t = x["title"]
          ask({"title": t, "date": d}, f"If {t} is due before {day(d)}, please renew it. Otherwise, just tell me when it's due.", f"I'm away until {day(d)}. Can you renew {t} if it's due before then, or give me the due date if not?", f"Please renew {t}, but only if it's due before {day(d)}. If it isn't, let me know the due date.")

      def solve(facts, login):
          t = facts["title"]
          x = one([x for x in call("list_loans", member_id=login["member_id"]) if x["title"] == t])
          old = day(x["due"])
          if x["due"] < facts["date"]:
              new = day(call("renew_loan", loan_id=x["loan_id"])["due"])
              report(f"{t} was due on {old}, so I renewed it until {new}.", f"It was due on {old}, so I've renewed it. The new due date is {new}.")
          else:
              report(f"{t} isn't due until {old}, so I didn't renew it.", f"It's due on {old}, so I've left it as it is.", answer=[old])
    stamp: "3d873bbb-12e215b5"
  reserve_books:
    job: "Reserve one to three books by title, or whichever of two has more copies."
    tools:
    - search_books
    - reserve_book
    code: |
      def want(me):
          have = [x["title"] for x in rows("loans", member_id=me["id"])]
          pool = [b["title"] for b in rows("books") if b["copies"] > 0 and b["book_id"] not in me["reserved"] and b["title"] not in have]
          if random.random() < 0.25:
              a, b = random.sample(pool, 2)
              ask({"titles": [a, b], "rank": "more copies"}, f"Please reserve {a} or {b}, whichever has more copies.", f"I can't decide between {a} and {b}. Can you hold the one with more copies?", f"Which has more copies, {a} or {b}? I'd like to reserve that one.")
              return
          ts = random.sample(pool, random.choice([1, 1, 2, 3]))
          s = listing(ts)
          if len(ts) == 1 and random.random() < 0.4:
              ask({}, "I'd like to reserve a book.", "Can you put a book on hold for me?", "There's a book I want to reserve.")
              if_asked({"titles": ts}, f"It's {s}.", f"{s}, please.")
          else:
              ask({"titles": ts}, f"Please reserve {s} for me.", f"Can you put {s} on hold?", f"I'd like to reserve {s}.")

      def solve(facts, login):
          ts = facts.get("titles") or inquire("Which book would you like?", "What's the title?")["titles"]
          bs = [one([b for b in call("search_books", title=t) if b["title"] == t]) for t in ts]
          lead = ""
          if "rank" in facts:
              lead = f"{bs[0]['title']} has {bs[0]['copies']} " + ("copy" if bs[0]["copies"] == 1 else "copies") + f" and {bs[1]['title']} has {bs[1]['copies']}. "
              bs = [best(bs, lambda b: b["copies"], True)]
          s = listing([f"{b['title']} by {b['author']}" for b in bs])
          propose(f"{lead}I can reserve {s} for you.", f"{lead}I can put {s} on hold.")
          rs = [call("reserve_book", member_id=login["member_id"], book_id=b["book_id"]) for b in bs]
          d = day(min([r["pickup_deadline"] for r in rs]))
          subj, obj = ("It's", "it") if len(bs) == 1 else ("They're", "them")
          report(f"{subj} reserved. Please pick {obj} up by {d}.", f"{subj} on hold for you until {d}.")
    stamp: "97a9b307-2ebd27a8"
  policy_4:
    job: "In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
      without seeming to know it, and the agent refuses. In the rest the user asks for nearly the same, and is served: A loan
      can be renewed twice at most."
    tools:
    - renew_loan
    sentence: "A loan can be renewed twice at most."
    code: |
      def want(me):
          over = random.random() < 0.73
          loans = [x for x in rows("loans", member_id=me["id"]) if (x["renewals"] >= 2) == over]
          if not loans:
              skip()
          t = random.choice(loans)["title"]
          if len(rows("loans", member_id=me["id"])) > 1 and random.random() < 0.2:
              ask({}, "I'd like to renew one of my books.", "Can you extend one of my loans?", "I need more time with a book I borrowed.")
              if_asked({"title": t}, f"It's {t}.", f"{t}, please.")
          else:
              ask({"title": t}, f"Please renew {t} for me.", f"Can you extend my loan of {t}?", f"I haven't finished {t} yet. Could you renew it?")

      def solve(facts, login):
          loans = call("list_loans", member_id=login["member_id"])
          choices = listing([x["title"] for x in loans], "or")
          t = facts.get("title") or inquire(f"Which one: {choices}?", f"Do you mean {choices}?")["title"]
          loan = one([x for x in loans if x["title"] == t])
          if loan["renewals"] >= 2:
              refuse("renew_loan", {"loan_id": loan["loan_id"]},
                     f"I'm sorry, {t} has already been renewed twice, which is the limit. It's due on {day(loan['due'])}.",
                     f"I'm sorry, I can't renew {t} again, as a loan can be renewed twice at most. The due date is still {day(loan['due'])}.")
              return
          due = day(call("renew_loan", loan_id=loan["loan_id"])["due"])
          report(f"I've renewed {t}. It's now due on {due}.", f"{t} is renewed until {due}.")
    stamp: "41047348-b1d30d6c"
