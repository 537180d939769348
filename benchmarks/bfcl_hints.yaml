# The recipe's `hints` for each API of bfcl_classes.py, in at most five lines.
ticket:
  tools:
    edit_ticket: {examples: {updates: [{priority: 4}, {priority: 2}, {title: Printer offline}]}}
travel:
  tools:
    purchase_insurance: {examples: {insurance_type: [basic, comprehensive]}}
    book_flight: {examples: {card_id: credit_card_list.id, travel_from: [SFO, JFK, ORD], travel_to: [LAX, BOS]}}
    verify_traveler_information: {acts: true, examples: {
      first_name: [Michael], last_name: [Thompson], date_of_birth: ["1984-06-12"], passport_number: [US4829173]}}
trading:
  policy: Check the login status, and then log the user in, before you use their account.
  tools:
    trading_login: {requires: [trading_get_login_status], cites: Check the login status}
