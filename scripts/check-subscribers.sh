#!/usr/bin/env bash
# Lints the examples in examples/subscribers, runs them against bin/gavel, and validates the AsyncAPI document.
# It needs Python 3.11 and Node.js 20. With --install it only fetches their packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly EXAMPLES=$PWD/examples/subscribers LANGUAGES=(go python typescript) PATIENCE=60
# Packages stay out of the checkout, where `go vet ./...` would find Go files among them.
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/gavel/subscribers
readonly VENV=$CACHE/python/venv

# install FOLDER COMMAND... copies a folder's files to the cache, and runs the command there if its lists of packages have changed.
install() {
	local target=$CACHE/${1##*/} lists
	lists=$(find "$1" -maxdepth 1 \( -name 'package*.json' -o -name 'requirements*.txt' \) -exec cksum {} + | cut -d ' ' -f 1 | sort)
	mkdir -p "$target"
	find "$1" -maxdepth 1 -type f -exec cp {} "$target" \;
	[[ $(cat "$target/.installed" 2>/dev/null) != "$lists" ]] || return 0
	rm -f "$target/.installed"
	(cd "$target" && "${@:2}")
	echo "$lists" >"$target/.installed"
}

pip_install() { python3 -m venv --clear venv && venv/bin/pip install --quiet --no-compile -r requirements-dev.txt; }

install "$EXAMPLES/python" pip_install
install "$EXAMPLES/typescript" npm ci --ignore-scripts
install scripts/asyncapi npm ci --ignore-scripts
[[ ${1:-} != --install ]] || exit 0

scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

fail() {
	tail -n 20 "$scratch"/*.log "$scratch"/*.out >&2 || true
	echo "check-subscribers: $*" >&2
	exit 1
}

# await WHAT COMMAND... repeats the command until it succeeds.
await() {
	local deadline=$((SECONDS + PATIENCE))
	until "${@:2}"; do
		((SECONDS < deadline)) || fail "gave up waiting until $1"
		sleep 0.1
	done
}

echo "Linting and building"
node "$CACHE/asyncapi/validate.js" schemas/asyncapi.json
(cd "$CACHE/python" && "$VENV/bin/ruff" check main.py && "$VENV/bin/ruff" format --check main.py && "$VENV/bin/mypy" main.py)
(cd "$CACHE/typescript" && npm run --silent build && npm run --silent lint)
go build -o "$scratch/example" ./examples/subscribers/go

# example LANGUAGE COMMAND replaces its shell, so that the job's id is the program's.
example() {
	case $1 in
	go) exec "$scratch/example" "$2" ;;
	python) exec "$VENV/bin/python" "$CACHE/python/main.py" "$2" ;;
	typescript) exec node "$CACHE/typescript/build/main.js" "$2" ;;
	esac
}

serve() {
	: >"$scratch/serve.log"
	bin/gavel serve --playbook "$scratch/kettle.yaml" --data "$scratch/data" --listen off --nats-listen "$1" \
		--model-url "$model_url" --model sim 2>>"$scratch/serve.log" &
	server=$!
	await "gavel serves" grep -q 'serving.* nats=' "$scratch/serve.log"
	NATS_URL=$(sed -nE 's/.*serving.* nats=([^ ]+).*/\1/p' "$scratch/serve.log")
	export NATS_URL
}

start_subscribers() {
	subscribers=()
	for language in "${LANGUAGES[@]}"; do
		example "$language" subscribe >>"$scratch/$language.out" 2>>"$scratch/$language.log" &
		subscribers+=($!)
	done
}

# produce ROUND has each language submit five cases, and notes the verdicts that are then due.
produce() {
	for language in "${LANGUAGES[@]}"; do
		printf "{\"id\": \"订单 $language $1.%d\"}\n" 1 2 3 4 5 | (example "$language" submit) || fail "the $language producer failed"
		printf "kettle\t订单 $language $1.%d\tdeny\n" 1 2 3 4 5 >>"$scratch/due"
	done
}

has_all() { cmp -s <(LC_ALL=C sort -u "$scratch/$1.out") <(LC_ALL=C sort "$scratch/due"); }
await_verdicts() { for language in "${LANGUAGES[@]}"; do await "the $language subscriber has every verdict" has_all "$language"; done; }

echo "Running against gavel serve and gavel sim"
for variable in "${!GAVEL_@}"; do unset "$variable"; done
printf '%s\n' 'name: kettle' 'question: Must the shop replace the kettle?' 'outcomes: [deny, replace]' 'policy: [policy.md]' >"$scratch/kettle.yaml"
echo '1.1 A kettle that fails within 30 days is replaced.' >"$scratch/policy.md"
bin/gavel sim --listen 127.0.0.1:0 2>"$scratch/sim.log" &
await "the simulator listens" grep -qs /v1 "$scratch/sim.log"
model_url=$(grep -o 'http://[^ ]*/v1' "$scratch/sim.log")
serve 127.0.0.1:0

start_subscribers
produce 1
await_verdicts

# The subscribers are killed, and verdicts are published while they are away.
{ kill -KILL "${subscribers[@]}" && wait "${subscribers[@]}"; } 2>/dev/null || true
produce 2
bin/gavel watch --data "$scratch/data" --type verdict --from 1 --count "$(wc -l <"$scratch/due" | tr -d ' ')" >"$scratch/watch.log" &
watcher=$!
await "the verdicts are published" eval '! kill -0 "$watcher" 2>/dev/null'
wait "$watcher"
start_subscribers
await_verdicts

# The server restarts under them.
kill "$server"
wait "$server"
serve "${NATS_URL#nats://}"
produce 3
await_verdicts

for language in "${LANGUAGES[@]}"; do
	due=$(wc -l <"$scratch/due")
	repeats=$(($(wc -l <"$scratch/$language.out") - due))
	# Each restart may repeat the verdict in hand. More would mean that the position was lost.
	((repeats <= 2)) || fail "the $language subscriber printed $repeats verdicts twice"
	echo "$language: all $due verdicts, $repeats twice"
done
