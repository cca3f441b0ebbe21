name: study
question: Should the applicant apply, and where? Give a plan with the next steps and their deadlines.
outcomes:
  apply: Apply in this round
  wait: Do not apply yet
goal: Advise only on the schools in the catalogue.

# The profile comes from the applicant's own letter. A field counts only with a quote that gives it.
extract:
  from: [evidence.letter]
  fields: [subject, level, needs_funding]
gate:
  hard:
    subject: {type: enum, values: [computing, biology, economics]}
    level: {type: enum, values: [master, phd], description: The degree sought}
  soft:
    needs_funding: {type: bool, default: false, description: Whether the applicant needs a scholarship}

tools:
  catalogue:
    description: The programmes in a subject at a level
    args:
      subject: {type: string, from: subject}
      level: {type: string, from: level}
    sql:
      driver: sqlite
      dsn_env: SCHOOLS_DB
      query: >-
        SELECT school, annual_fee, scholarship, research_group, deadline FROM programmes
        WHERE subject = :subject AND level = :level ORDER BY school

protocol: pipeline
stages:
  schools:
    tool: catalogue
  funding:
    when: needs_funding
    gate:
      hard:
        annual_budget: {type: money, min: 0, description: What the applicant can pay in a year}
    reads: [schools]
    task: Which of the schools can the applicant afford, counting scholarships?
  research:
    when: level == "phd"
    reads: [schools]
    task: Which school's research group fits the applicant's interests, and why?
  shortlist:
    reads: [schools]
    may_read: [funding.decision, research.decision]
    protocol: committee
    question: Should the applicant apply to these schools, and to which first?
    # The plan only words this ruling, and cannot change it.
    outcomes: [apply, wait]
  plan:
    reads: [schools, shortlist.decision, shortlist.recommended, shortlist.shore_up]
    protocol: direct
committee:
  criteria: {fit: 2, cost: 1, chances: 1}
