name: claims
question: Do the sources bear out the claim?
outcomes:
  supported: The sources state every part of the claim
  contradicted: A source states otherwise
  unproven: The sources do not say
goal: Judge the claim by the sources alone, not by what you know.
gate:
  hard:
    claim: {type: string}
  rules:
    - {check: size(evidence) > 0, message: Give at least one source., fields: [evidence.source]}

# A claim tagged for publication is debated. Any other gets a vote, and a debate only if that is unclear.
protocol: debate
debate: {rounds: 2}
prefilter:
  rules_only: true
  low_route: vote
  high:
    - {when: "'publish' in tags", reason: It is to be published.}
vote: {size: 3}
