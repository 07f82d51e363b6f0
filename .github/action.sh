#!/usr/bin/env bash
# The body of action.yml. Every stage runs, so that a run that fails its checks is still uploaded.
set -uo pipefail

paths=() flags=() scoring=()
while read -r line; do [ -z "$line" ] || paths+=("$line"); done <<<"$INPUT_PATH"
while read -r line; do [ -z "$line" ] || flags+=("$line"); done <<<"$INPUT_UPLOAD_FLAGS"
[ -z "$INPUT_CHECKS" ] || scoring=("--checks=$INPUT_CHECKS")
if [ ${#paths[@]} = 0 ]; then
	echo "the input 'path' names no file, folder or archive" >&2
	exit 2
fi

status=0
stage() { tracectl "$@" -- "${paths[@]}" || status=$?; }

# Bash 3 takes an empty array for an unset one, hence the ${name+...}.
stage convert "--to=$INPUT_TO" "--output=$INPUT_OUTPUT/" "--strict=$INPUT_STRICT" --redact ${scoring+"${scoring[@]}"}
[ -z "$INPUT_CHECKS" ] || stage check "${scoring[@]}"
[ -z "$INPUT_UPLOAD" ] || stage upload "$INPUT_UPLOAD" --if-configured ${scoring+"${scoring[@]}"} ${flags+"${flags[@]}"}
exit "$status"
