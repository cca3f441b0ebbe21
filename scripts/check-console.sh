#!/usr/bin/env bash
# Lints and type-checks the console's scripts, and drives bin/gavel in Chromium. It needs Node.js 20,
# and installs Chromium with apt-get if there is none. With --install it only fetches what it needs.
# Other arguments name the files to run in place of *.test.js. SCREENSHOTS=DIR keeps a picture of each page.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Packages stay out of the checkout, where `go vet ./...` would find Go files among them.
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/gavel/console

find_chromium() { command -v chromium || command -v chromium-browser || command -v google-chrome; }

if [[ -z ${CHROMIUM:-} ]] && ! find_chromium >/dev/null; then
	command -v apt-get >/dev/null || { echo "check-console: install Chromium, or name it in CHROMIUM" >&2; exit 2; }
	as_root=(env DEBIAN_FRONTEND=noninteractive)
	[[ $(id -u) == 0 ]] || as_root=(sudo -n "${as_root[@]}")
	"${as_root[@]}" apt-get -qq update
	"${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends chromium fonts-wqy-microhei >/dev/null
fi

mkdir -p "$CACHE"
find "$CACHE" -mindepth 1 -maxdepth 1 ! -name node_modules -exec rm -rf {} +
cp -R internal/serve/console/browser/. internal/serve/console/static "$CACHE"
export CHROMIUM=${CHROMIUM:-$(find_chromium)} CHECKOUT=$PWD
if [[ -n ${SCREENSHOTS:-} ]]; then SCREENSHOTS=$(mkdir -p "$SCREENSHOTS" && cd "$SCREENSHOTS" && pwd); fi
cd "$CACHE"
if ! cmp -s package-lock.json node_modules/.installed; then
	npm ci --ignore-scripts --no-audit --no-fund
	cp package-lock.json node_modules/.installed
fi
[[ ${1:-} != --install ]] || exit 0

[[ -x $CHECKOUT/bin/gavel ]] || { echo "check-console: run make build first" >&2; exit 2; }
node_modules/.bin/eslint .
node_modules/.bin/tsc
[[ $# -gt 0 ]] || set -- ./*.test.js
node --test --test-reporter=spec "$@"
