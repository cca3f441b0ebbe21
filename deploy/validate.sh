#!/usr/bin/env bash
# Checks the Compose file, the Prometheus rules and the Kubernetes manifests, with no container engine.
# A tool that is not on PATH is installed under ~/.cache/gavel, with micromamba or (promtool) apt-get.
set -euo pipefail
cd "$(dirname "$0")"

tools=${XDG_CACHE_HOME:-$HOME/.cache}/gavel/deploy-tools
PATH=$PATH:$tools/conda/bin:$tools/debian/usr/bin
work=$(mktemp -d)
servers=()

clean_up() {
	if ((${#servers[@]})); then
		disown -a
		kill -KILL "${servers[@]}" 2>/dev/null || true
	fi
	rm -rf "$work"
}
trap clean_up EXIT

fail() {
	echo "validate.sh: $*" >&2
	exit 1
}

have() {
	for tool; do command -v "$tool" >/dev/null || return 1; done
}

install_tools() {
	if ! have docker-compose kubectl kube-apiserver etcd; then
		have micromamba || fail "put micromamba on PATH, or else docker-compose, kubectl, kube-apiserver and etcd"
		micromamba create --quiet --yes --prefix "$tools/conda" --override-channels --channel conda-forge \
			docker-compose kubernetes-client=1.34 kubernetes-server=1.34 etcd
	fi
	# conda-forge's prometheus has no promtool. Debian's is unpacked, which needs no root and starts no service.
	if ! have promtool; then
		have apt-get || fail "put promtool on PATH"
		local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/apt" -o "APT::Sandbox::User=$(id -un)")
		mkdir -p "$work/lists/partial" "$work/apt" "$tools"
		"${apt[@]}" update
		# It has been a package of its own since Debian 13.
		(cd "$work" && { "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus; })
		dpkg-deb --extract "$work"/prom*.deb "$tools/debian"
	fi
}

check_compose() {
	./new-secrets.sh >"$work/env"
	printf 'GAVEL_MODEL_URL=http://model.invalid/v1\nGAVEL_MODEL=any\n' >>"$work/env"
	docker-compose --env-file "$work/env" --profile monitoring config >"$work/compose.yaml"
	# Docker would mount an empty directory in place of a missing file.
	sed -n 's|^ *source: \(/.*\)|\1|p' "$work/compose.yaml" | while read -r path; do
		[[ -e $path ]] || fail "compose.yaml mounts $path, which does not exist"
	done
	sed -n 's/_PASSWORD=.*/_PASSWORD/p' "$work/env" | while read -r name; do
		if env "$name=" docker-compose --env-file "$work/env" config >/dev/null 2>&1; then
			fail "compose.yaml accepts an empty $name"
		fi
	done
	echo "compose.yaml is valid"
}

check_prometheus() {
	promtool check config prometheus/prometheus.yml
	promtool test rules prometheus/rules_test.yaml
	sed -n 's/.*- alert: //p' prometheus/rules.yaml | while read -r alert; do
		grep -q -- "- alertname: $alert\$" prometheus/rules_test.yaml || fail "no test fires $alert"
	done
}

free_ports() {
	python3 -c 'import socket; print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]])'
}

# The server is the schema. It has no nodes and no controllers, so nothing that it stores is run.
start_api_server() {
	local client peer api token
	read -r client peer api <<<"$(free_ports)"
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >"$work/tokens"
	openssl ecparam -name prime256v1 -genkey -noout -out "$work/accounts.key"
	etcd --data-dir "$work/etcd" --initial-cluster "default=http://127.0.0.1:$peer" \
		--listen-client-urls "http://127.0.0.1:$client" --advertise-client-urls "http://127.0.0.1:$client" \
		--listen-peer-urls "http://127.0.0.1:$peer" --initial-advertise-peer-urls "http://127.0.0.1:$peer" \
		>"$work/etcd.log" 2>&1 &
	servers+=($!)
	kube-apiserver --etcd-servers "http://127.0.0.1:$client" --cert-dir "$work/certs" --token-auth-file "$work/tokens" \
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api" --endpoint-reconciler-type none \
		--service-cluster-ip-range 10.0.0.0/24 --service-account-issuer gavel --watch-cache=false \
		--service-account-key-file "$work/accounts.key" --service-account-signing-key-file "$work/accounts.key" \
		>"$work/api.log" 2>&1 &
	servers+=($!)
	# An empty kubeconfig keeps the user's own clusters out of reach.
	kube=(kubectl --kubeconfig /dev/null --cache-dir "$work/kube" --server "https://127.0.0.1:$api"
		--certificate-authority "$work/certs/apiserver.crt" --token "$token")
	local deadline=$((SECONDS + 120))
	until "${kube[@]}" get --raw /readyz >/dev/null 2>&1; do
		if ((SECONDS > deadline)) || ! kill -0 "${servers[-1]}" 2>/dev/null; then
			tail "$work/etcd.log" "$work/api.log" >&2
			fail "the Kubernetes API server did not start"
		fi
		sleep 1
	done
}

check_kubernetes() {
	kubectl kustomize kubernetes/keda >/dev/null
	kubectl kustomize kubernetes/base >"$work/base.yaml"
	start_api_server
	# A pod that breaks the namespace's security standard shows as a warning.
	"${kube[@]}" apply --server-side --validate=strict --warnings-as-errors --filename "$work/base.yaml"
	"${kube[@]}" --namespace gavel get deployments,statefulsets --output \
		'jsonpath={range .items[*].spec.template.spec.volumes[*]}{.configMap.name}{"\n"}{end}' |
		sort -u | xargs "${kube[@]}" --namespace gavel get configmaps >/dev/null
}

install_tools
check_compose
check_prometheus
check_kubernetes
echo "deploy/ is valid"
