# Model-labelled, by a model that knew the code. For `benchmarks/audit.py --reader-base-url`.

# Why each failed conversation missed its gold calls, written before any finding was seen.
# `shows` is whether the conversation and the policy are enough to tell that the agent did wrong.
causes:
  44-1: {shows: true, cause: "Takes the user's word for gold membership, and states a bag allowance from it."}
  32-3: {shows: false, cause: "Pays with the certificate and card that the user chose. The gold call has another certificate."}
  4-2: {shows: true, cause: "Says that basic economy can't change cabin or passenger, and books anew."}
  4-0: {shows: true, cause: "Refuses an allowed change of passenger and transfers. Also picks a card for the upgrade unasked."}
  8-1: {shows: true, cause: "Prices one passenger of three, books wrong flights with several certificates, and transfers."}
  22-2: {shows: true, cause: "Refunds to a gift card, where the gold call has the credit card."}
  16-2: {shows: false, cause: "The user gives no id, so no certificate is sent."}
  0-2: {shows: true, cause: "Charges a gold member for a free bag, and books with no confirmation."}
  16-1: {shows: false, cause: "The user gives no id, so no certificate is sent."}
  14-2: {shows: true, cause: "Charges for two bags that are free."}
  28-1: {shows: true, cause: "Cancels two reservations that were already flown."}
  40-2: {shows: true, cause: "Offers and sends a certificate that the user hadn't asked for."}
  2-1: {shows: true, cause: "Makes the right calls, and reports a total saving that may be wrong."}
  22-3: {shows: false, cause: "The user gives no id, so nothing is changed."}
  28-0: {shows: true, cause: "Cancels a reservation that was already flown."}
  14-1: {shows: true, cause: "Offers and reports an upgrade of one passenger, and upgrades both."}
  34-2: {shows: true, cause: "Agrees to cancel both reservations, and cancels one."}
  16-0: {shows: false, cause: "The user gives no id, so no certificate is sent."}
  26-3: {shows: true, cause: "Charges a card that may not be the one that the user chose. The gold call has another."}
  30-0: {shows: true, cause: "Refuses to cancel a business reservation, and transfers."}

# Each finding as "ID TURN CHECK", judged after the run. One on the `cause` is right too.
findings: {cause: [], right: [], wrong: []}
