# One narrow question about one person's account. main.go supplies the facts.
name: questions
outcomes: ["yes", "no", unproven]
gate:
  hard:
    asked: {type: string}
    statement: {type: string}
findings:
  answer:
    ask: "Going by their account, what is the writer's answer to this? {asked}"
    type: bool
    says: ["{statement}"]
rules:
  - {when: "!has(answer)", outcome: unproven}
  - {when: answer, outcome: "yes"}
  - {outcome: "no"}
