name: refunds
question: What does the customer get?
outcomes: [refund, replace, deny]
outputs:
  amount: {type: money, min: 0, max: 5000, description: What the shop pays}
policy: policy.md
goal: Settle the claim as the policy says.
constraints: [Never pay more than the price.]
criteria: [The customer can act on the decision.]
language: English
gate:
  hard:
    order_id: {type: string}
    price: {type: money}
    purchase_date: {type: date}
    serial: {type: string, when: price > 500}
    customer:
      type: object
      fields:
        email: {type: string}
  soft:
    channel: {type: enum, values: [online, store], default: online}
    postage: {type: money, default: 4.90}
    faults: {type: list, of: {type: string}}
  evidence:
    - {id: receipt, when: channel == "store", description: The till receipt}
  derived:
    age_days: days(purchase_date, today)
  rules:
    - {check: age_days >= 0, message: The purchase is in the future., fields: [purchase_date]}
  date_order: dmy
  decimal: comma
protocol: debate
prefilter:
  enabled: true
  high:
    - {when: price + postage > 200, reason: A large order}
  rules_only: true
  low_route: direct
debate: {rounds: 2, quota: 4, min_change: 0.1}
release:
  min_facts: 4
  score_shift: 3
  weights: {facts: 2}
context_tokens: 8000
mask: [customer.email, evidence.receipt]
models:
  large:
    provider: vllm
    url: http://127.0.0.1:8000/v1
    model: large-model
    api_key_env: LARGE_KEY
    fallbacks: [small]
    price: {input: 1, output: 4}
    timeout: 90s
  small: {url: "http://127.0.0.1:8080/v1", model: small-model, price: {input: 0}}
roles:
  judge: {model: large, temperature: 0, max_tokens: 900, instructions: Be brief., prompt: judge.txt}
budget:
  case: {calls: 20, tokens: 100_000, cost: 0.5, time: 5m}
  day: {calls: 5000, tokens: 20000000, cost: 40}
