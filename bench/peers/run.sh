#!/usr/bin/env bash
# Installs and runs the peers that bench/speed measures. LangGraph needs Python 3.11, and Temporal needs micromamba.
#
#   run.sh PEER-install
#   run.sh lint GOLANGCI_LINT
#   run.sh PEER-server DIR PORT
#   run.sh PEER MODEL_URL PORT
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/gavel/peers
readonly VENV=$CACHE/venv

install_python() {
	cmp -s <(cat langgraph/requirements*.txt) "$VENV/.installed" && return
	python3 -m venv --clear "$VENV"
	"$VENV/bin/pip" install --quiet --no-compile -r langgraph/requirements-dev.txt
	cat langgraph/requirements*.txt >"$VENV/.installed"
}

case ${1:-} in
langgraph-install)
	install_python
	../../scripts/need-postgres.sh >/dev/null
	;;
temporal-install)
	[[ -x $CACHE/server/bin/temporal ]] || micromamba create -y -q -p "$CACHE/server" --override-channels -c conda-forge temporalio-cli
	go build -C temporal -o "$CACHE/temporal" .
	;;
lint)
	install_python
	(cd langgraph && "$VENV/bin/ruff" check --no-cache && "$VENV/bin/ruff" format --no-cache --check && "$VENV/bin/mypy" --cache-dir "$CACHE/mypy" main.py)
	# The reader's scripts borrow these tools. PyTorch is too large to install for its types alone.
	scripts=(../reader/peer.py ../../pkg/reader/*/*.py) config=langgraph/pyproject.toml
	"$VENV/bin/ruff" check --no-cache --config "$config" "${scripts[@]}"
	"$VENV/bin/ruff" format --no-cache --check --config "$config" "${scripts[@]}"
	"$VENV/bin/mypy" --cache-dir "$CACHE/mypy" --config-file "$config" --ignore-missing-imports "${scripts[@]}"
	(cd temporal && go vet . && "$2" run)
	;;
langgraph-server | postgres-server)
	# PostgreSQL refuses to run as root. Its defaults sync every commit.
	bin=$(../../scripts/need-postgres.sh) owner=(env)
	if [[ $(id -u) == 0 ]]; then
		chown nobody "$2"
		owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups --pdeathsig keep)
	fi
	cd "$2"
	"${owner[@]}" "$bin/initdb" -D data -U peer -A trust -E UTF8 --no-locale >&2
	exec "${owner[@]}" "$bin/postgres" -D data -h 127.0.0.1 -p "$3" -k '' -c shared_buffers=512MB
	;;
langgraph) exec "$VENV/bin/python" langgraph/main.py "$2" "postgres://peer@127.0.0.1:$3/postgres" ;;
temporal-server)
	exec "$CACHE/server/bin/temporal" server start-dev --headless --ip 127.0.0.1 --port "$3" --db-filename "$2/temporal.db" --log-level error \
		--sqlite-pragma journal_mode=wal --sqlite-pragma synchronous=full --dynamic-config-value system.enableActivityEagerExecution=true
	;;
temporal) exec "$CACHE/temporal" "$2" "127.0.0.1:$3" ;;
*)
	sed -n '2,7s/^# \{0,1\}//p' run.sh >&2
	exit 2
	;;
esac
