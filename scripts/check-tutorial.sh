#!/usr/bin/env bash
# Runs the tutorial's commands and the README's demo on bin/gavel, and checks that they print each line that those pages show.
# It downloads the reader, and needs the ports 4222 and 7420 on loopback.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
readonly CHECKOUT=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for variable in "${!GAVEL_@}"; do unset "$variable"; done
export PATH=$CHECKOUT/bin:$PATH USER=${USER:-me}

# blocks LANGUAGE PAGE prints the page's code blocks in that language.
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$CHECKOUT/$2"; }

# check PAGE COMMANDS runs the commands in an empty folder. In what the page shows, … stands for any text.
check() {
	local shown pattern printed
	if ! printed=$(cd "$(mktemp -d -p "$scratch")" && timeout 15m bash -ec "trap 'kill \$(jobs -p) 2>/dev/null || true; wait' EXIT; $2" 2>&1); then
		printf '%s\ncheck-tutorial: a command of %s failed\n' "$printed" "$1" >&2
		exit 1
	fi
	while IFS= read -r shown; do
		pattern=$(sed 's/[][\.*^$]/\\&/g; s/ *… */.*/g' <<<"$shown")
		if ! grep -qx -- "$pattern" <<<"$printed"; then
			printf '%s\ncheck-tutorial: %s shows a line that was not printed:\n%s\n' "$printed" "$1" "$shown" >&2
			exit 1
		fi
	done < <(blocks text "$1")
	echo "$1: all $(blocks text "$1" | wc -l) lines were printed"
}

check docs/tutorial.md "$(blocks sh docs/tutorial.md)"
check README.md "gavel decide '$CHECKOUT/examples/refunds/demo.jsonl' --playbook '$CHECKOUT/examples/refunds/playbook.yaml'; gavel show r-1001"
