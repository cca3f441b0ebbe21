# One statement against a whole contract, as in ContractNLI.
name: contracts
outcomes: [entailment, contradiction, not_mentioned]
gate:
  hard:
    hypothesis: {type: string}
findings:
  holds:
    ask: "Under this contract, is the following true? {hypothesis}"
    type: bool
    says: ["{hypothesis}"]
rules:
  - {when: "!has(holds)", outcome: not_mentioned}
  - {when: holds, outcome: entailment}
  - {outcome: contradiction}
