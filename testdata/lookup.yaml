name: lookup
question: Is the return accepted?
outcomes: [refund, deny]
policy: [policy.md]
prefilter: {enabled: false}
gate:
  hard: {order_id: {type: string}}
tools:
  delivery:
    description: The carrier's record of an order
    args: {order: {type: string, from: order_id}}
    func: delivery
