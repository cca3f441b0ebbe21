#!/usr/bin/env bash
# Runs a command with a chat model to talk to, starting a local one unless the
# environment names one already. See docs/guides/local-model.md.
# Written for bash 3.2, which is what macOS ships.
set -euo pipefail

readonly EXIT_SETUP=2 EXIT_NO_MODEL=75
readonly SLOTS=2 CONTEXT=8192 REPEAT_PENALTY=1.05 START_SECONDS=300
# Later releases convert safetensors only on Apple's chips.
readonly OLLAMA_SPEC='ollama=0.24.*=cpu*'
readonly CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/gavel"
readonly HUB="${HF_ENDPOINT:-https://huggingface.co}"

scratch="" server_pid="" server_address="" command_pid="" locked=""
weights="" model="" reply_prefix=""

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
need() { command -v "$1" >/dev/null || fetch "$@"; }

# fetch PROGRAM SPEC puts conda-forge's build first on PATH.
fetch() {
	local program=$1 spec=$2 package=${2%%=*} installer
	local prefix="$CACHE/programs/$package"
	if [[ ! -e $prefix/.complete ]]; then
		installer=$(command -v micromamba || command -v mamba || command -v conda) ||
			die "this needs $program ($spec). Install micromamba, mamba or conda, and this script will fetch it;" \
				"or put your own $package on PATH, and use a model that needs no converting."
		say "installing $package from conda-forge into $prefix"
		rm -rf "$prefix"
		"$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$spec" \
			</dev/null >"$scratch/install.log" 2>&1 || die_with_log "could not install $package" "$scratch/install.log"
		touch "$prefix/.complete"
	fi
	PATH="$prefix/bin:$PATH"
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
	((tenths < 50)) || kill -KILL -- "-$server_pid" || true
	wait "$server_pid" || true
	server_pid=""
} 2>/dev/null

# start_ollama FOLDER starts an Ollama that shares nothing with the user's own.
start_ollama() {
	mkdir -p "$1" || die "cannot write to $1"
	# Flash attention halves the speed of reading a prompt on a CPU.
	start_server ollama /api/version env HOME="$1" OLLAMA_MODELS="$1/models" OLLAMA_HOST=127.0.0.1:0 \
		OLLAMA_NO_CLOUD=1 OLLAMA_KEEP_ALIVE=-1 OLLAMA_NUM_PARALLEL="$SLOTS" \
		OLLAMA_FLASH_ATTENTION="${OLLAMA_FLASH_ATTENTION:-0}" ollama serve
}

ask_ollama() {
	OLLAMA_HOST=$server_address ollama "$@" </dev/null >"$scratch/reply" 2>&1 ||
		die_with_log "ollama $1 failed" "$scratch/reply"
}

# convert FOLDER GGUF turns SmolLM2's safetensors into a GGUF file. Ollama does
# it, because llama.cpp's own converter needs Python and PyTorch.
convert() {
	local folder=$1 gguf=$2 log="$scratch/quantize.log" converted
	fetch ollama "$OLLAMA_SPEC"
	need llama-quantize llama.cpp
	say "converting the weights to GGUF, once"
	rm -rf "$folder/ollama"
	start_ollama "$folder/ollama"
	echo 'FROM .' >"$folder/Modelfile"
	ask_ollama create converted --file "$folder/Modelfile"
	ask_ollama show converted --modelfile
	converted=$(sed -n 's/^FROM //p' "$scratch/reply")
	stop_server
	# Ollama records the wrong pre-tokenizer, which splits text in ways the model never saw.
	llama-quantize --override-kv tokenizer.ggml.pre=str:smollm "$converted" "$gguf.part" q8_0 >"$log" 2>&1 ||
		die_with_log "llama-quantize failed" "$log"
	mv "$gguf.part" "$gguf" && rm -rf "$folder"
}

get_qwen() {
	weights="$CACHE/models/Qwen3-4B-Q4_K_M.gguf"
	download Qwen/Qwen3-4B-GGUF "${weights##*/}" "$CACHE/models" || return
	# A reply that opens with an empty thought is how Qwen3's thinking is turned off.
	reply_prefix=$'<think>\n\n</think>\n\n'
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
	1.7B | 360M) get_smollm "$1" && return ;;
	smallest) get_smollm 135M && return ;;
	default)
		get_qwen && return
		say "Qwen3-4B could not be downloaded. There is no fallback: the smaller models that this script knows" \
			"get most verdicts wrong (docs/results.md)."
		;;
	esac
	say "there is no model to run. Check the network and HF_ENDPOINT," \
		"or set GAVEL_LOCAL_MODEL to a .gguf file, or GAVEL_MODEL_URL to a running model."
	exit "$EXIT_NO_MODEL"
}

serve_with_llamacpp() {
	# The context is divided among the slots.
	start_server llama-server /health llama-server \
		--model "$weights" --alias "$model" --host 127.0.0.1 --port 0 --no-webui \
		--parallel "$SLOTS" --ctx-size "$((SLOTS * CONTEXT))" --cache-ram 2048 --threads "${GAVEL_LOCAL_THREADS:--1}" \
		--jinja --reasoning off --repeat-penalty "$REPEAT_PENALTY"
}

# Ollama cannot run the chat template in a GGUF file. All these models use ChatML.
serve_with_ollama() {
	start_ollama "$CACHE/ollama"
	ln -s "$(cd "${weights%/*}" && pwd)/${weights##*/}" "$scratch/weights.gguf"
	cat >"$scratch/Modelfile" <<-END
		FROM ./weights.gguf
		TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
		{{ .Content }}<|im_end|>
		{{ end }}<|im_start|>assistant
		$reply_prefix"""
		PARAMETER stop <|im_end|>
		PARAMETER num_ctx $CONTEXT
		PARAMETER num_thread ${GAVEL_LOCAL_THREADS:-0}
		PARAMETER repeat_penalty $REPEAT_PENALTY
	END
	ask_ollama create "$model" --file "$scratch/Modelfile"
	# A request with no prompt loads the model, so that a failure shows here.
	curl --fail --silent --noproxy '*' --max-time "$START_SECONDS" --output /dev/null \
		--data "{\"model\": \"$model\"}" "http://$server_address/api/generate" ||
		die_with_log "ollama could not load $model" "$scratch/ollama.log"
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
	local choice=${GAVEL_LOCAL_MODEL:-default} original_path=$PATH provider
	[[ $# -gt 0 && $1 != -* ]] || die "usage: ${0##*/} COMMAND [ARGUMENT...] (see docs/guides/local-model.md)"
	if [[ -n ${GAVEL_MODEL_URL:-} || (-n ${GAVEL_MODEL:-} && -n ${GAVEL_MODEL_PROVIDER:-}) ]]; then
		exec "$@"
	fi
	case $choice in
	default | 1.7B | 360M | smallest) ;;
	*.gguf) [[ -f $choice ]] || die "GAVEL_LOCAL_MODEL names $choice, which is not a file" ;;
	*) die "GAVEL_LOCAL_MODEL is '$choice'; use default, 1.7B, 360M, smallest or the path of a .gguf file" ;;
	esac
	[[ ${GAVEL_LOCAL_THREADS:-1} =~ ^[1-9][0-9]*$ ]] || die "GAVEL_LOCAL_THREADS must be a whole number above 0"
	command -v "$1" >/dev/null || die "$1: command not found"
	command -v curl >/dev/null || die "curl is not on PATH; install it"
	{ mkdir -p "$CACHE" && [[ -w $CACHE ]]; } || die "cannot write to $CACHE; set XDG_CACHE_HOME to another folder"

	scratch=$(mktemp -d)
	trap clean_up EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
	lock_cache
	# conda-forge's llama.cpp is built without AVX and writes several times more
	# slowly than its Ollama, so it is fetched only for a template we do not know.
	if command -v llama-server >/dev/null || [[ $choice == *.gguf ]]; then
		provider=llamacpp
		need llama-server llama.cpp
	else
		provider=ollama
		need ollama "$OLLAMA_SPEC"
	fi
	get_weights "$choice"
	model=$(basename "$weights" .gguf)
	"serve_with_$provider"
	unlock_cache

	export GAVEL_MODEL_URL="http://$server_address/v1" GAVEL_MODEL="$model" GAVEL_MODEL_PROVIDER="$provider"
	export GAVEL_MODEL_CONTEXT="$CONTEXT" GAVEL_CONCURRENCY="${GAVEL_CONCURRENCY:-$SLOTS}"
	[[ $model != SmolLM2-* ]] || export GAVEL_MODEL_SMALL="${GAVEL_MODEL_SMALL:-true}"
	say "$model is serving at $GAVEL_MODEL_URL"
	PATH=$original_path run_command "$@"
}

main "$@"
