name: design
question: Which design should the team build?
goal: Meet the stated requirements with the least to operate.
gate:
  hard:
    team_size: {type: number, min: 1}
  evidence:
    - {id: requirements, description: What the system must do}

# Each case lists its designs as outcomes. Every part is a crossfire that picks one, and the judge weighs the parts.
protocol: split
split:
  protocol: crossfire
  keep_outcomes: true
  questions:
    - Which design better meets the requirements?
    - Which design is cheaper for this team to build and operate?
crossfire: {rounds: 1}
prefilter: {enabled: false}
