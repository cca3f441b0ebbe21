#!/usr/bin/env bash
# Has bin/gavel debate one case on the smallest real model, and checks that every role heard it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

head -n 1 examples/refunds/demo.jsonl >"$scratch/case.jsonl"
cp examples/refunds/policy.md "$scratch"
{ cat examples/refunds/debate.yaml && echo 'debate: {rounds: 1}'; } >"$scratch/playbook.yaml"
decide() {
	status=0
	GAVEL_LOCAL_MODEL=smallest scripts/with-model.sh bin/gavel decide "$scratch/case.jsonl" \
		--playbook "$scratch/playbook.yaml" --data "$scratch/data" || status=$?
}
decide
# A model this small now and then gives a role no usable reply. A rerun takes the case on from there.
if [[ $status == 1 ]]; then decide; fi
if [[ $status == 75 ]]; then
	echo "!!!! SKIPPED: no model could be downloaded, so nothing ran on a real one !!!!"
else
	bin/gavel show r-1001 --data "$scratch/data" | tee "$scratch/debate.txt"
	# A model this small may well be held. It must have been heard by every role, up to the judge.
	if [[ $status != 0 ]] || ! grep -q '^[0-9]*\. Judge' "$scratch/debate.txt"; then
		echo "the live case did not reach the judge" >&2
		exit 1
	fi
fi
