name: code-review
question: Review this change. Write the review comment, and list each defect that the change brings in.
goal: Find defects that would hurt in production. Leave style alone.
outcomes:
  approve: The change can be merged as it is
  request_changes: A defect must be fixed first
outputs:
  findings:
    type: list
    max: 5
    of:
      type: object
      fields:
        file: {type: string}
        line: {type: number}
        problem: {type: string, description: what goes wrong at that line}
        severity: {type: enum, values: [low, medium, high]}

# Roles see each line of this evidence behind its file and number, and a finding must point at one.
diffs: [patch]
gate:
  soft:
    title: {type: string}
  evidence:
    - {id: patch, description: The output of git diff}

protocol: review
review: {rounds: 2}
red_pool:
  correctness:
    instructions: Look for a defect in the patch that the review misses, and a finding that the code does not bear out.
  security:
    tags: [security]
    instructions: Look for input that reaches a query or a shell unchecked.

release:
  checks:
    - check: outcome != "approve" || outputs.findings.all(f, f.severity != "high")
      message: A change with a severe finding cannot be approved.
    - check: outcome != "request_changes" || size(outputs.findings) > 0
      message: A request for changes names at least one finding.
