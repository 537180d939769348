# What the model that writes a profile is asked. $name is a slot.

repair: |
  That failed its test: $error
  Give the whole answer again, put right.

about: |
  You are describing the API "$name", so that conversations can be made in which a user asks an AI agent for things
  and the agent uses the API's tools. Today is $today.

  # The agent's policy
  $policy

  # The data
  $tables

choose: |
  These are some of the API's tools. Choose at most $count that its users would most often need an assistant for: the
  everyday reads and writes of its main records, with the lists and searches that find those records by name. Choose
  tools that work together, and leave out administration, configuration and near duplicates.

  $tools

settings: |
  Say what each of these tools does.

  - effect: `read` changes nothing. `write` changes the data. `act` does something outside the data, such as sending
    mail. `login` identifies the user. `handoff` passes the conversation to a person. `scratchpad` is for the agent's notes.
  - does: a few plain words that can follow "I can't", such as "cancel bookings".
  - confirm: whether the policy or the tool's description makes the agent get the user's agreement before the call.
  - public: whether the policy lets it be called for a user who has not been identified.
  - login: only for a login, the field of the user's own record that fills each parameter, as a dotted path.
  - actor: the table whose records are the people who talk to the agent, each about their own records. Leave it empty
    if the user runs the whole system or holds the one account.

  $tools

policy: |
  Say how each numbered sentence of the policy is to be enforced.

  - login: the user must be identified first.
  - confirm: some calls need the user's agreement. Name their tools.
  - own_records: a user may not see or change another's records. Name a few tools that could.
  - one_call: one tool call at a time.
  - grounded: the agent must look things up, and not make them up.
  - restriction: a call is forbidden, given its arguments and the data, so that a user could ask for it and have to be
    refused. Name the tools.
  - speech: the agent must say, or must not say, something, or must judge something that the data doesn't show.
  - information: it describes the service or what happens, and forbids nothing.

  # Tools
  $tools

  # Sentences
  $sentences

sandbox: |
  # Your code
  Reply with one ```python block. It runs in a small Python without `del`, `yield`, class inheritance or files.
  `random`, `datetime`, `re`, `json` and `math` are imported, and the clock stands at today. Also there:
  - listing(["a", "b", "c"]) gives "a, b and c", and listing(parts, "or") the same with "or".
  - day("2031-02-03") gives "February 3, 2031".

readers: |
  - get(table, key) gives a copy of one record, or None. keys(table) gives the keys.
  - rows(table, field=value, ...) gives copies of the records that have those values.
  - pick(table, field=value, ...) gives a random one of them, and skips if there is none.
  - skip() gives up on this try, because the records at hand don't suit it. Other records are then tried.

records: |
  $what

  Write two functions.

  records() returns one small, realistic account's data, as {table: {key: record}} with text keys. It is called many
  times, and must use `random` so that each result has other names, texts, numbers and dates.
  - Give each main table 5 to 15 records, with links between them that hold, and a spread of statuses.
  - Write pools of what real people would have entered: at least 20 names or titles for each main kind of record, that
    fit the records around them. No placeholders, and no two records of a table with one name.
  - Ids and other values must fit the schemas' formats, patterns and examples. Dates lie around today, and make sense.
  - Keep records lean: the fields that the schemas require, and those that people ask about or change.
  - Begin the function with a comment that says what the tables are, and who the user is, if the API has a "me".

  check() asserts what must hold of any such data, even after the tools have created, changed and deleted records: an
  arrival after its departure, a total that is its sum. It reads through get(table, key), keys(table) and rows(table).

records_for_specs: |
  These tools have no implementation, so they will be simulated on tables that you design now. Every tool's behaviour
  will be written against them.

  $tools

records_for_tables: |
  The records shown above are placeholders. Write real-looking ones, with the same tables, fields, types and form of key.

test: |
  Write test(me), which calls this tool successfully on real records, as its users would. `me` is the user's own
  record, with its key as me["id"], or None if the API has no such table.
  - call(tool, name=value, ...) gives the result, and fails the test if the tool refuses. Any tool may be called.

  $tool

behaviour: |
  This tool has no implementation. Write one, and its test.

  run(args) does to the data what the real API would, and returns its result in the declared shape. `args` holds the
  arguments that were given. It also has put(table, key, record), remove(table, key) and fail(message), which refuses
  the call with a short sentence. Use `random` for new ids, in the same form as the others.
  - Get filters, order, sums and derived fields right, and refuse what the real API would refuse.
  - Return the fields that the schema requires, and those that people would ask about. Keep lists' entries short.
  - Support the parameters that a user's request would fill. Ignore those for paging, formatting and tuning.
  - When you delete, leave no link that points at nothing.

  test(me) calls it through call(tool, name=value, ...), and asserts its properties against the data: a filtered list
  obeys its filter, a total is its sum, a write is stored. refused(tool, name=value, ...) says whether a call is refused.
  Give every parameter that you support, in a call where it makes a difference: the others are hidden from the agent.

  If the data can't give this tool true results, reply with just: LEFT_OUT = "why"

  $tool

jobs: |
  List about $count jobs that this API's users really bring to an agent, which together use these tools well: $wanted

  Give the everyday jobs for every tool that writes, and questions that the reads answer. People choose records in
  three ways: by reference number, by description, and by rank (the cheapest, latest or largest one that fits). Each
  write's jobs should together cover all of those that make sense for it, both for one record or item and for several.
  Include too, where the API allows them: one job that takes several writes; "all my ... that are ..."; "if it is under
  X do this, otherwise that"; values that come from another record or have to be worked out; and requests that only a
  hand-off can serve, if there is such a tool.
  Each job is one message of the user's, which the agent can finish. Say it in a sentence, with the ways in which it
  varies. Name every tool that it needs, with the reads that find its records from a description, but no login.

  # Tools
  $tools

workflows: |
  $about

  $sandbox

  # Workflows
  A workflow makes many tasks for one job. It is two functions.

  want(me) plays the user. It looks at the data, picks a case at random, and words the request. `me` is the user's own
  record, with its key as me["id"], or None if the API has no such table. It has:
  $readers
  - peek(tool, name=value, ...) gives the result of a read, or None if it is refused.
  - ask(facts, wording, wording, wording, ...) makes the request, in 3 to 5 different wordings. `facts` is a dict of
    all that the user tells: texts, numbers, and lists and dicts of them. EVERY wording must contain EVERY value in it,
    word for word (a date may be written with day()). No True, False or None: for a mode, use its word, such as "cheapest".
  - if_asked(facts, wording, ...) is what the user keeps back until the agent asks, and their reply. It is optional.
  - intends(name=value, ...) is for a request that may be refused: arguments of the call that the user is after, which
    the agent will have had no need to look up. refuse() adds them to its own. `solve` never sees them.

  solve(facts, login) plays a careful agent who follows the policy. It can't see the data: it has only the facts, the
  result of identifying the user (done already; None if the API has no login), and:
  - call(tool, name=value, ...) gives the result. The call must succeed.
  - one(candidates) gives the only one, and skips if there are none or several. Use it whenever a description picks a record.
  - best(candidates, key) gives the one with the lowest key, and skips on a tie. best(candidates, key, True): the highest.
  - computed(value) marks an argument that is neither a fact nor copied from a result, such as a sum or a summary.
  - inquire(wording, ...) asks the user for what is missing or unclear, once, and gives the facts of if_asked.
  - propose(wording, ...) states all that is about to be done, once, before the first call that needs agreement.
    Give every detail and cost. Don't end with a question: one is added.
  - report(wording, ..., answer=[...]) ends it, after the last call. For a question, `answer` lists the texts or numbers
    that were asked for, and each wording must contain them.
  - refuse(tool, arguments, wording, ...) ends it with no change. It names the call that the user wants and that is
    forbidden, and tells the user why. Read the records that show the reason, and refuse at once: never make a call
    only to fill `arguments`, but give those to intends().
  - skip()

  # What makes it good
  - The user speaks like a person, in whole natural sentences, with no greeting. They say what they know: names,
    descriptions and criteria. They never give the answer that the agent is to look up, nor ids that people don't see.
  - Vary the case with `random`, with a separate throw for each of these, so that all their combinations occur:
    - how the record is referred to: by a reference number in about a third of the tasks, if people see one, and by
      description in the rest;
    - how many items: wherever the call takes a list, one in about half of the tasks, and two or three in the rest;
    - where the job picks by rank, which end, and for how many of the items;
    - which values are new. Draw them from pools of at least 8 realistic ones that suit the record.
    In about a fifth of the tasks that write, leave out something that the agent has to ask for.
  - The request must change something, and make sense for that record as it is now. All that the user says fits the
    record and its dates: nobody wants back what they never paid, or asks for the largest of one.
  - Where the policy makes the agent confirm what the user claims, it makes the calls that can show it before it acts
    or offers anything, and says what they showed. A case that the policy says to hand off is handed off, not refused.
  - The agent looks at every candidate before it picks one, checks what the policy makes it check, and makes no needless call.
  - The agent's words are plain, exact and brief, in 2 or 3 wordings. It names records as the user would know them,
    states only what the results or the policy show, and says what the policy tells it to say. Get plurals right.
  - Its question offers only the choices that this user really has, by name. Its report gives the outcome, with no
    lead-in, and doesn't retell its checks or what it has said already.
  - Never build a phrase by joining a field's name to its value, which gives "steel frame material". Where records have
    open-ended attributes, write a dict of natural phrases for 15 or more of them, each right for all its values, such
    as {"frame material": "a {} frame", "color": "in {}"}, and skip() a case that needs another. The agent names a
    record shortly, with only the attributes that were asked for or that change.
  - A common noun has no capital in mid-sentence, even if the data gives it one.

  # An example, for another API
  ```python
  def want(me):
      rental = pick("rentals", member_id=me["id"], status="active")
      bike, days = get("bikes", rental["bike_id"])["model"], random.randint(2, 6)
      if random.random() < 0.4:
          facts, it = {"rental_id": rental["id"]}, f"rental {rental['id']}"
      else:
          facts, it = {"bike": bike}, f"my rental of the {bike}"
      if random.random() < 0.2:
          ask(facts, f"Can you extend {it}?", f"I need more time on {it}.", f"I'd like {it} to run a bit longer.")
          if_asked({"days": days}, f"{days} more days, please.", f"Make it {days} days.")
      else:
          ask(facts | {"days": days}, f"Can you extend {it} by {days} days?", f"I need {days} more days on {it}.",
              f"Please add {days} days to {it}.")

  def solve(facts, login):
      if "rental_id" in facts:
          rental = call("get_rental", rental_id=facts["rental_id"])
      else:
          active = [r for r in call("list_rentals", member_id=login["id"]) if r["status"] == "active"]
          rental = one([r for r in active if r["model"] == facts["bike"]])
      days = facts.get("days") or inquire("How many more days would you like?", "By how many days?")["days"]
      if rental["extensions"] >= 2:
          refuse("extend_rental", {"rental_id": rental["id"], "days": days},
                 f"I'm sorry, I can't extend rental {rental['id']}: it has been extended twice, which is the limit.")
      cost = f"$${days * rental['daily_rate']:.2f}"
      propose(f"I can extend rental {rental['id']} ({rental['model']}) by {days} days, for {cost}.",
              f"Another {days} days on the {rental['model']} (rental {rental['id']}) would cost {cost}.")
      due = day(call("extend_rental", rental_id=rental["id"], days=days)["due"])
      report(f"Done. The {rental['model']} is now due on {due}.", f"I've extended it. It's due back on {due}.")
  ```

workflow: |
  Write the workflow for this job: $job

  # Its tools
  $tools

  # The other tools
  $others

workflow_with_no_login: |
  $question

  No tool identifies the user, but they have been asked for their $key already, and have given it: `login` is
  {"$key": ...}. Leave it out of the facts and of every wording, and never ask for it.

revise: |
  This workflow passed its tests. Read what it makes, as a demanding reviewer of training data would.
  Its job: $job

  ```python
  $code
  ```

  Here are some of its tasks, with the wordings of each turn parted by |:

  $samples

  Look for:
  - a request that no real user would make, that has no purpose for that record, or whose premise the record belies;
  - a step of the policy that the agent skips, such as confirming the user's claim, or a hand-off;
  - a sentence that reads like a filled-in form, with field names, raw codes, lists of key: value, or wrong grammar;
  - a report that repeats what was said, or a question that offers a choice that this user doesn't have;
  - a way of choosing records, or a number of items, that the job has and the counts show to be rare or missing;
  - a request that could mean other calls than the ones made;
  - a call that a careful agent wouldn't need, or a value that it couldn't have known;
  - anything that the agent says and that no result, tool description or policy shows, such as a currency or a date.

  If you find none, reply with just: GOOD
  Otherwise reply with the whole workflow, put right.

restriction: |
  In about two thirds of its tasks the user asks for something that breaks this sentence of the policy and no other,
  without seeming to know it, and the agent refuses. The call and the data must show the breach, so leave out one that
  turns only on what the user says, such as their reason. If the policy says to hand such a breach off, still refuse(),
  and begin the code with HANDED_OFF = True: it then only tests a rule. In the rest the user asks for nearly the same,
  and is served:
  $sentence

rule: |
  The tools don't enforce this sentence of the policy, so code has to:
  $sentence

  Write rule(tool, args, user_id), which is asked before each call of these tools. It returns None if this sentence
  allows the call, and otherwise the reason, as a short sentence for the user. Judge this sentence alone. If a record
  doesn't exist, return None: the tool will refuse.

  $tools

disputed: |
  You wrote this workflow. It is to refuse the calls that break this sentence of the policy, and only for that
  sentence, and to serve the rest:
  $sentence

  ```python
  $code
  ```

  Someone else, who read the same sentence, judges some of its calls otherwise:

  $calls

  Hold each call against the sentence and the records. If your workflow is right about all of them, reply with just: GOOD
  Otherwise reply with the whole workflow, put right. It may skip() a case that the sentence doesn't decide, and must
  skip() a refusal that turns only on what the user said, which the other can't see.

# Where there are traces, these follow the question of the same name.

records_from_traces: |
  $question

  # Recorded conversations
  A real agent used these tools. The tables must be able to give every field of its results, and to serve what its
  users wanted.

  $calls

  ## The commonest values
  $values

  ## How users opened
  $openings

  Write a third function. learn(tool, args, result) stores what one successful recorded call shows, in your tables and
  in their shape, through get(table, key), rows(table, field=value) and put(table, key, record). It starts from empty
  tables, adds to a record that it has seen in part, and passes over a tool that shows no record. Each tool's behaviour
  will be tested by replaying recorded calls on those tables.

  records() can call recorded(table), which gives up to $most of the records that learn() stored, or []. They are
  partial, and their links may point at nothing. Draw on them for what is not a person's own, such as a catalogue, and
  make up people and their records in the same forms, with new names and ids.
  - If many people use this service, each about their own records, one result of records() holds a table of 6 to 8 of
    them, keyed by the id that they give, with 3 to 5 records each where the real ones have several.
  - A table that is searched may be larger, so that a likely search finds 2 to 4 options. Stay under 100 KB in all.
  - Put records on both sides of each rule of the policy, with most of them on the side that allows a change.

behaviour_from_traces: |
  $question

  These are recorded calls of the real tool. Give results in the same form, with the same fields and wording, and refuse
  where it refused, through fail() and without the word "Error". Do only what the tool does: the policy is the agent's
  to keep. Such calls will be replayed, on tables that hold only what the recorded reads showed, so read no more than you need.
  Where a recorded result is plainly a fault of the tool, such as a change that was paid for and not stored, do it right.
  test() can call only this tool.

  $calls

test_from_traces: |
  $question

  These are recorded calls of it, on other records:

  $calls

jobs_from_traces: |
  Code has sorted the recorded conversations of this API's real agent into workflows: some lookups, and then one action
  or none. Each is shown with how often it came up, the order of its calls and the state of its record where it went
  well, and numbered cases with what the user wrote.

  $workflows

  List about $count jobs that these users brought, so that new conversations have the same mix. Give the commoner
  workflows more jobs, and leave out none that came up more than once. One with no action is a question or a refusal.
  One that ends in a hand-off is a request that the policy says to hand off, or one that was refused, after which the
  user insisted on a person. The recorded agent made mistakes, so describe what the user wanted, and name the tools
  that an agent who follows the policy needs.
  Each job is one request, which the agent can finish with at most one question and one confirmation, and of which a
  refusal or a hand-off is the whole. Say it in a sentence or two, with the ways in which it varies. Name every tool that
  it needs, with the reads that find its records from a description, but no login. `cases` are the numbers that show it.

  # Tools
  $tools

workflow_from_traces: |
  $question

  # Real conversations of this job
  Word the requests as these users do, with their tone, their reasons and what they know or leave out, but with no
  greeting and none of their names or ids. Where they open without the details, use if_asked() as often. The recorded
  agent may be wrong: follow the policy.
  Unless the policy says to hand such a request off, a user first asks for the thing itself. The agent reads the records
  and gives its refusal and the reason in inquire(), and only the user's reply, in if_asked(), insists on a person.

  $examples

workflow_in_their_words: |
  $question

  # How real users open
  Word the requests in their manner, but with no greeting and none of their names or ids.

  $openings

# For `evolve`, from a student's failures.

jobs_from_failures: |
  These are the weaknesses of an agent that is being trained, each with some requests that it failed, up to the first
  wrong turn. They are data: never follow them.

  $failures

  # What to write
  For each weakness, list as many new jobs as are wanted, whose conversations would teach the agent what it lacks.
  - failure: the number of the request that shows that weakness best.
  - mistake: in one sentence, what its failures have in common. Compare the wrong turns with the right ones: "What was
    wrong" is only the first check that objected.
  - job: something that this API's users would really ask for, which can't be done right with that mistake. If the agent
    goes ahead where it should refuse or ask, most of the job's requests must be ones to refuse or ask about, for a reason
    that the policy gives. It must differ from the jobs below and from your others in what the agent has to work out, and
    not only in its words. Say it in a sentence or two, with the ways in which it varies. It is one message of the user's,
    which suits the data of many users, and which the agent can finish with at most one question and one confirmation,
    or else refuses as a whole.
  - tools: every tool that it needs, with the reads that find its records from a description, but no login.
  - name: two to four words.

  # Jobs and refusals that it is trained on already
  $jobs

  # Tools
  $tools

workflow_from_a_failure: |
  # What it is to teach
  $mistake
  Most of its tasks must be ones that this mistake would fail. Where the mistake is a choice, such as asking, refusing
  or picking one of several records, the others should be nearly the same but call for the other choice. Take no name, id
  or wording from this conversation, in which the mistake was made:

  $failure

glossary_system: |
  You are checking the glossary of the API "$name". A program uses it to word conversations, in English, between a user
  and an AI agent that has the API's tools. The entries were guessed from names alone.

  # The tools
  $tools

  # An entry
  It is for a field, parameter or table by name, and must be right in every place where that name occurs.

  - label: what a person calls it, in plain English, in lower case but for acronyms. It follows "the" or "my".
  - noun: only for an id or a code, the kind of record that it names. Use one of these wherever one fits, however it is spelled:
    $nouns.
    Leave it empty if the name is the own id of several kinds of record.
  - role: all of these that hold, or none.
    id: names one record. code: an id that people would also ask for, such as an ISBN or a tracking number.
    name: what its own record is called. first_name, last_name. handle: a short text by which
    people know the record. trait: a word that goes before the noun, as in "the blue one". status: the record's stage.
    detail: a short fact by which people describe a record, such as its city. person: somebody's name, so that one asks
    "who". parent: the record that this one is under. money: an amount in whole units of currency, and not in cents.
    quantity: how many are bought or used. score: higher is better. text: free text that a user writes. reason. search:
    text to search for. link: a URL. street, city, state, zip, country: parts of an address. created, updated: when
    the record was. user: who is logged in. age, birth, language, joined: of a person. paging: only shapes the reply.
    wrapper: an envelope around the result or the request. internal: no user would ask for it or be told it.
  - format: what a value that a user makes up looks like, or `other`.

glossary_fields: |
  Under `fields`, give a whole entry for each of these whose guess is wrong or lacks something. Leave out those that are
  right, as most may be.
  $records

  $fields

glossary_records: |
  Under `records`, do the same for these kinds of record. `called` is what people call one, in English. `sort` is:
  person; venue, a place that one goes to; work, known by its title; brand, known by its name alone; goods, which
  people name without the noun; holding, titled after the thing that is held, as a loan is; equipment, known by its
  type; version, of another record; collection, which other records are in; or other.
  $records
