# shellcheck shell=bash
# expect STATUS TEXT COMMAND...
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    printf '%s\nFAILED: %s exited with %s; wanted %s and "%s"\n' "$output" "${*:3}" "$status" "$1" "$2" >&2
    exit 1
  fi
  echo "ok: ${*:3}"
}
