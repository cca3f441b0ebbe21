#!/usr/bin/env bash
# Scores playbook.yaml on RuleArena's airline cases. See docs/results.md.
set -euo pipefail
[[ $# -ge 1 ]] || { echo "usage: $0 DIR [FLAG...], where DIR holds airline.jsonl and airline-policy.md" >&2; exit 2; }
here=$(dirname "${BASH_SOURCE[0]}") data=$1
shift
cat "$data/airline-policy.md" >"$here/policy.md"
store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT
"$here/../../bin/gavel" eval "$data/airline.jsonl" --playbook "$here/playbook.yaml" --data "$store" "$@"
