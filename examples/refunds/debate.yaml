name: refunds
question: What does the customer get under the after-sales policy?
outcomes:
  refund: The money goes back to the customer
  replace: New goods are sent, free of charge
  deny: Nothing is owed
outputs:
  amount:
    type: money
    min: 0
    description: >-
      The value of what the customer gets. For refund, the price paid less anything
      already refunded. For replace, the price paid for the goods. For deny, 0.
policy: [policy.md]
goal: Give the customer what the policy promises, no more and no less.

gate:
  hard:
    order_id: {type: string}
    item: {type: string}
    amount: {type: money, min: 0, description: The price paid}
    reason: {type: enum, values: [fault, damaged_on_arrival, wrong_item, change_of_mind, not_delivered]}
    purchase_date: {type: date}
    claim_date: {type: date}
    delivery_date: {type: date, when: reason != 'not_delivered'}
    unused: {type: bool, when: reason == 'change_of_mind', description: Whether the goods are unused and in their packaging}
  soft:
    channel: {type: string, default: online}
    in_stock: {type: bool, default: true}
    extended_warranty: {type: bool, default: false}
    seller_disputes: {type: bool, default: false}
    already_refunded: {type: money, min: 0, default: 0}
  evidence:
    - {id: receipt, description: The receipt for the order}
  rules:
    - check: "!has(delivery_date) || days(purchase_date, delivery_date) >= 0"
      message: The goods cannot have been delivered before they were bought.
    - check: "!has(delivery_date) || days(delivery_date, claim_date) >= 0"
      message: The claim cannot have been made before the goods were delivered.
  derived:
    days_since_delivery: days(delivery_date, claim_date)

protocol: debate
prefilter:
  enabled: true
  high:
    - {when: amount > 500, reason: The price is over 500.}
    - {when: "'safety' in tags", reason: The claim is about safety.}
    - {when: seller_disputes, reason: The seller disputes the claim.}

release:
  checks:
    - {check: outputs.amount <= amount, message: The customer cannot get more than the price paid.}
    - {check: outcome != "deny" || outputs.amount == 0, message: A denied claim has an amount of 0.}
