#!/usr/bin/env bash
# Prints the directory that holds PostgreSQL's server programs, installing them
# if they are missing. The tests start a server of their own from it:
#
#   GAVEL_TEST_POSTGRES=required PATH="$(scripts/need-postgres.sh):$PATH" go test ./pkg/tools
set -euo pipefail

readonly PREFIX="${XDG_CACHE_HOME:-$HOME/.cache}/gavel/postgres"

find_bin() {
	local initdb
	for initdb in "$(command -v initdb || true)" /usr/lib/postgresql/*/bin/initdb "$PREFIX/bin/initdb"; do
		if [ -x "$initdb" ] && [ -x "${initdb%/*}/postgres" ]; then
			printf '%s\n' "${initdb%/*}"
			return 0
		fi
	done
	return 1
}

apt_install() {
	"$@" apt-get update -qq
	"$@" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
}

install_postgres() {
	if command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
		apt_install
	elif command -v apt-get >/dev/null && sudo -n true 2>/dev/null; then
		apt_install sudo -n
	elif command -v micromamba >/dev/null; then
		micromamba create -y -q -p "$PREFIX" --override-channels -c conda-forge postgresql
	fi
}

find_bin && exit 0
install_postgres >&2
find_bin && exit 0
echo "need-postgres: install PostgreSQL and put initdb on PATH, or provide apt-get or micromamba" >&2
exit 2
