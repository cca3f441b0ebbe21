name: NAME
question: Does the customer get a refund?
outcomes: [refund, deny]
policy: [policy.md]

# A case that lacks a hard field or this evidence is blocked before any model call.
gate:
  hard:
    amount: {type: money, min: 0}
  soft:
    channel: {type: string, default: online}
  evidence:
    - {id: claim, description: What the customer says}

# A case that meets one of these is always debated.
prefilter:
  high:
    - {when: amount > 500, reason: The price is over 500.}

budget:
  case: {calls: 30}
