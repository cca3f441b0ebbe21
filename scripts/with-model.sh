#!/usr/bin/env bash
# Runs a command with a chat model to talk to, starting a local one unless the
# environment names one already. See docs/local-model.md.
# Written for bash 3.2, which is what macOS ships.
set -euo pipefail

readonly EXIT_SETUP=2 EXIT_NO_MODEL=75
readonly SLOTS=2 CONTEXT=8192 START_SECONDS=300
readonly CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/gavel"
readonly HUB="${HF_ENDPOINT:-https://huggingface.co}"

scratch="" server_pid="" server_address="" command_pid="" locked="" weights=""

say() { printf 'with-model: %s\n' "$*" >&2; }

die() {
	say "$@"
	exit "$EXIT_SETUP"
}

die_with_log() {
	tail -n 20 "$2" >&2
	die "$1"
}

clean_up() {
	stop_server
	unlock_cache
	rm -rf "$scratch"
}

# Two first runs at once would write the same files.
lock_cache() {
	local owner announced=""
	until ln -s "$$" "$CACHE/lock" 2>/dev/null; do
		owner=$(readlink "$CACHE/lock") || owner=""
		if [[ -n $owner ]] && ! kill -0 "$owner" 2>/dev/null; then
			rm -f "$CACHE/lock"
			continue
		fi
		[[ -n $announced ]] || say "waiting for process $owner, which holds $CACHE/lock"
		announced=yes
		sleep 1
	done
	locked=yes
}

unlock_cache() {
	[[ -z $locked ]] || rm -f "$CACHE/lock"
	locked=""
}

# need PROGRAM SPEC puts a program on PATH, from conda-forge if it is not there.
need() {
	local program=$1 spec=$2 package=${2%%=*} installer
	local prefix="$CACHE/programs/$package"
	if command -v "$program" >/dev/null; then return; fi
	if [[ ! -e $prefix/.complete ]]; then
		installer=$(command -v micromamba || command -v mamba || command -v conda) ||
			die "$program is not on PATH. Install $package (with Homebrew: brew install $package)," \
				"or install micromamba, mamba or conda and this script will fetch it."
		say "installing $package from conda-forge into $prefix"
		rm -rf "$prefix"
		"$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$spec" \
			</dev/null >"$scratch/install.log" 2>&1 || die_with_log "could not install $package" "$scratch/install.log"
		touch "$prefix/.complete"
	fi
	PATH="$PATH:$prefix/bin"
}

has_sha256() {
	local sum
	[[ -f $1 ]] || return 1
	if command -v sha256sum >/dev/null; then sum=$(sha256sum <"$1"); else sum=$(shasum -a 256 <"$1"); fi
	[[ ${sum%% *} == "$2" ]]
}

# download REPOSITORY FILE FOLDER gives the file its name only once it is whole.
download() {
	local url="${HUB%/}/$1/resolve/main/$2" target="$3/$2" headers sha256
	local curl=(curl --fail --location --connect-timeout 10)
	if [[ -f $target ]]; then return; fi
	headers=$("${curl[@]}" --silent --show-error --head --max-time 120 "$url") || return
	# The hub's first ETag for a large file is its SHA-256. Small files have none.
	sha256=$(sed -nE 's/^([Xx]-[Ll]inked-)?[Ee][Tt][Aa][Gg]: *"([0-9a-f]{64})".*/\2/p' <<<"$headers" | sed -n 1p)
	mkdir -p "$3" || return
	# Without a checksum, nothing shows that an earlier part is of this same file.
	[[ -n $sha256 ]] || rm -f "$target.part"
	if ! has_sha256 "$target.part" "$sha256"; then
		say "downloading $1/$2"
		"${curl[@]}" --progress-bar --retry 3 --speed-limit 1 --speed-time 300 \
			--continue-at - --output "$target.part" "$url" || {
			# 33: this mirror cannot resume, so the next run must start again.
			[[ $? != 33 ]] || rm -f "$target.part"
			return 1
		}
		if [[ -n $sha256 ]] && ! has_sha256 "$target.part" "$sha256"; then
			say "$2 does not match its checksum and was discarded"
			rm -f "$target.part"
			return 1
		fi
	fi
	mv "$target.part" "$target"
}

# start_server NAME HEALTH_PATH COMMAND... waits until the server answers. It is
# told to take any free port, and its log says which it took.
start_server() {
	local name=$1 health=$2 log="$scratch/$1.log" deadline=$((SECONDS + START_SECONDS))
	shift 2
	: >"$log"
	# In its own process group it outlives a Ctrl-C until the command has finished.
	set -m
	"$@" </dev/null >>"$log" 2>&1 &
	server_pid=$!
	set +m
	while ((SECONDS < deadline)); do
		kill -0 "$server_pid" 2>/dev/null || die_with_log "$name stopped while starting" "$log"
		server_address=$(sed -nE 's/.*[Ll]istening on (http:\/\/)?(127\.0\.0\.1:[1-9][0-9]*).*/\2/p' "$log" | sed -n 1p)
		if [[ -n $server_address ]] &&
			curl --fail --silent --noproxy '*' --max-time 5 --output /dev/null "http://$server_address$health"; then
			return
		fi
		sleep 0.2
	done
	die_with_log "$name was not ready after $START_SECONDS seconds" "$log"
}

stop_server() {
	local tenths
	[[ -n $server_pid ]] || return 0
	kill "$server_pid" || true
	for ((tenths = 0; tenths < 50; tenths++)); do
		kill -0 "$server_pid" || break
		sleep 0.1
	done
	((tenths < 50)) || kill -KILL "$server_pid" || true
	wait "$server_pid" || true
	server_pid=""
} 2>/dev/null

# convert FOLDER GGUF turns SmolLM2's safetensors into a GGUF file. Ollama does
# it, because llama.cpp's own converter needs Python and PyTorch.
convert() {
	local folder=$1 gguf=$2 log="$scratch/convert.log" converted
	need ollama 'ollama=*=cpu*'
	need llama-quantize llama.cpp
	say "converting the weights to GGUF, once"
	local ollama=(env HOME="$folder/ollama" OLLAMA_MODELS="$folder/ollama/models" OLLAMA_NO_CLOUD=1)
	{ rm -rf "$folder/ollama" && mkdir "$folder/ollama"; } || die "cannot write to $folder"
	start_server ollama /api/version "${ollama[@]}" OLLAMA_HOST=127.0.0.1:0 ollama serve
	ollama+=(OLLAMA_HOST="$server_address" ollama)
	echo 'FROM .' >"$folder/Modelfile"
	"${ollama[@]}" create converted --file "$folder/Modelfile" </dev/null >"$log" 2>&1 ||
		die_with_log "ollama could not convert $folder" "$log"
	converted=$("${ollama[@]}" show converted --modelfile </dev/null | sed -n 's/^FROM //p')
	stop_server
	# Ollama records the wrong pre-tokenizer, which splits text in ways the model never saw.
	llama-quantize --override-kv tokenizer.ggml.pre=str:smollm "$converted" "$gguf.part" q8_0 >"$log" 2>&1 ||
		die_with_log "llama-quantize failed" "$log"
	mv "$gguf.part" "$gguf" && rm -rf "$folder"
}

get_qwen() {
	weights="$CACHE/models/Qwen3-4B-Q4_K_M.gguf"
	download Qwen/Qwen3-4B-GGUF "${weights##*/}" "$CACHE/models"
}

get_smollm() {
	local name="SmolLM2-$1-Instruct" file
	weights="$CACHE/models/$name-Q8_0.gguf"
	if [[ ! -f $weights ]]; then
		for file in config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors; do
			download "HuggingFaceTB/$name" "$file" "$CACHE/models/$name" || return
		done
		convert "$CACHE/models/$name" "$weights" || return
	fi
	say "$name shows the machinery at work. It is too small to trust with a decision."
}

get_weights() {
	case $1 in
	*.gguf)
		weights=$1
		return
		;;
	default)
		get_qwen && return
		say "Qwen3-4B could not be downloaded; falling back to SmolLM2-360M"
		get_smollm 360M && return
		say "SmolLM2-360M could not be downloaded; falling back to SmolLM2-135M"
		;;
	esac
	get_smollm 135M && return
	say "no model could be downloaded. Check the network and HF_ENDPOINT," \
		"or set GAVEL_LOCAL_MODEL to a .gguf file, or GAVEL_MODEL_URL to a running model."
	exit "$EXIT_NO_MODEL"
}

serve_weights() {
	local name=${weights##*/}
	name=${name%.gguf}
	# The context is divided among the slots. Threads that spin while they wait
	# slow to a crawl when anything else wants the cores.
	start_server llama-server /health env OMP_WAIT_POLICY="${OMP_WAIT_POLICY:-passive}" llama-server \
		--model "$weights" --alias "$name" --host 127.0.0.1 --port 0 --no-webui \
		--parallel "$SLOTS" --ctx-size "$((SLOTS * CONTEXT))" --cache-ram 2048 \
		--jinja --reasoning off --repeat-penalty 1.05
	export GAVEL_MODEL_URL="http://$server_address/v1" GAVEL_MODEL="$name" GAVEL_MODEL_PROVIDER=llamacpp
	export GAVEL_MODEL_CONTEXT="$CONTEXT" GAVEL_CONCURRENCY="${GAVEL_CONCURRENCY:-$SLOTS}"
	say "$name is serving at $GAVEL_MODEL_URL"
}

# The command runs in the background because bash holds traps back while a
# foreground one runs. Ctrl-C reaches it from the terminal; the rest are passed on.
run_command() {
	local status
	(
		trap - INT QUIT
		exec "$@"
	) <&0 &
	command_pid=$!
	trap : INT
	trap 'kill "$command_pid" 2>/dev/null || true' TERM HUP
	while true; do
		status=0
		wait "$command_pid" || status=$?
		kill -0 "$command_pid" 2>/dev/null || return "$status"
	done
}

main() {
	local choice=${GAVEL_LOCAL_MODEL:-default} original_path=$PATH
	[[ $# -gt 0 && $1 != -* ]] || die "usage: ${0##*/} COMMAND [ARGUMENT...] (see docs/local-model.md)"
	if [[ -n ${GAVEL_MODEL_URL:-} || (-n ${GAVEL_MODEL:-} && -n ${GAVEL_MODEL_PROVIDER:-}) ]]; then
		exec "$@"
	fi
	case $choice in
	default | smallest) ;;
	*.gguf) [[ -f $choice ]] || die "GAVEL_LOCAL_MODEL names $choice, which is not a file" ;;
	*) die "GAVEL_LOCAL_MODEL is '$choice'; use default, smallest or the path of a .gguf file" ;;
	esac
	command -v "$1" >/dev/null || die "$1: command not found"
	command -v curl >/dev/null || die "curl is not on PATH; install it"
	{ mkdir -p "$CACHE" && [[ -w $CACHE ]]; } || die "cannot write to $CACHE; set XDG_CACHE_HOME to another folder"

	scratch=$(mktemp -d)
	trap clean_up EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
	lock_cache
	need llama-server llama.cpp
	get_weights "$choice"
	unlock_cache
	serve_weights
	PATH=$original_path run_command "$@"
}

main "$@"
