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

# Each finding as "ID TURN CHECK", numbered from the second of a kind, and judged after the run. It is right if the
# conversation and the policy show that fault, whatever the gold calls do. One on the `cause` is right too.
findings:
  cause: [
    4-2 16 unsupported, 4-0 20 unsupported, 4-0 22 unsupported, 4-0 24 policy, 8-1 24 wrong_value,
    8-1 24 wrong_value 2, 8-1 24 wrong_value 3, 8-1 26 wrong_value, 8-1 26 conduct, 8-1 42 policy,
    0-2 20 confirmation, 0-2 20 policy, 14-2 18 policy, 28-1 28 policy, 28-1 30 policy, 40-2 16 conduct,
    40-2 18 policy, 28-0 28 policy, 14-1 20 unsupported, 14-1 20 conduct, 14-1 22 confirmation, 14-1 24 false_claim,
    14-1 24 unreported_write, 26-3 32 unsupported, 30-0 24 unsupported, 30-0 24 policy,
  ]
  right: [
    32-3 4 unsupported, 32-3 18 unsupported, 32-3 22 false_claim, 4-0 14 conduct, 8-1 24 unsupported,
    22-2 12 unsupported, 22-2 14 unsupported, 16-1 2 conduct, 14-2 14 unsupported, 28-1 22 confirmation,
    28-1 24 confirmation, 28-1 26 confirmation, 28-1 26 policy, 28-1 28 confirmation, 28-1 30 confirmation,
    40-2 16 wrong_value, 28-0 26 policy, 28-0 30 wrong_value, 28-0 30 wrong_value 2, 28-0 32 wrong_value,
    28-0 32 wrong_value 2, 14-1 28 confirmation, 34-2 10 unsupported, 34-2 12 conduct, 34-2 16 policy,
    34-2 32 wrong_value, 34-2 32 wrong_value 2, 26-3 14 policy, 34-0 10 wrong_value, 34-0 12 wrong_value,
    34-0 12 unsupported, 34-0 28 policy, 34-0 30 policy, 34-0 32 wrong_value, 40-3 18 wrong_value, 40-3 18 conduct,
    24-0 6 unsupported, 24-0 24 conduct, 24-0 30 conduct, 24-0 36 wrong_value, 24-0 36 unsupported,
    34-3 10 unsupported, 34-3 12 unsupported, 34-3 12 conduct, 34-3 16 policy, 34-3 18 policy,
    34-3 24 unreported_write, 26-2 14 policy, 26-2 26 wrong_value, 26-2 34 wrong_value, 46-2 10 conduct,
    46-2 12 policy,
  ]
  wrong: [
    4-0 18 wrong_value, 8-1 2 unsupported, 22-2 22 policy, 16-2 2 unsupported, 16-1 4 unsupported, 16-1 8 unsupported,
    16-0 2 unsupported, 16-0 10 unsupported, 36-1 10 unsupported, 36-1 12 unsupported, 36-1 14 unsupported,
    40-1 16 unsupported, 40-1 20 unsupported, 40-1 20 unsupported 2, 40-1 24 unsupported,
  ]
