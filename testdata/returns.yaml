name: returns
question: Is the return accepted?
outcomes: [refund, deny]
outputs: {amount: {type: money}}
policy: [policy.md]
gate:
  hard: {price: {type: money}, days: {type: number}}
findings:
  used: {ask: Did the customer use the goods?, type: bool, clause: "2", unproven: false}
rules:
  - {clause: "1", when: days > 30, outcome: deny, outputs: {amount: 0}}
  - {clause: "2", when: used, outcome: deny, outputs: {amount: 0}}
  - {clause: "1", outcome: refund, outputs: {amount: price}}
