name: parcels
question: What does the customer get under the after-sales policy?
outcomes:
  refund: The money goes back to the customer
  deny: Nothing is owed
policy: [../policy.md]
goal: Give the customer what the policy promises, no more and no less.

gate:
  hard:
    order_id: {type: string}
    item: {type: string}
    amount: {type: money, min: 0, description: The price paid}
  evidence:
    - {id: receipt, description: The receipt for the order}

# Only a debate looks anything up.
prefilter: {enabled: false}

tools:
  orders:
    description: The shop's record of an order, with what the carrier reported
    args:
      order: {type: string, from: order_id}
    sql:
      driver: sqlite
      dsn_env: ORDERS_DB
      query: SELECT carrier_record FROM orders WHERE id = :order

release: {require_clause: true}
