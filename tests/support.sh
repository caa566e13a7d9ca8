# What the shell tests share. They run from the repository's root.
scratch=$(mktemp -d)
# Commands for the end, of which the latest runs first.
undo=()
trap 'for ((step = ${#undo[@]} - 1; step >= 0; step--)); do ${undo[step]} || true; done; rm -rf "$scratch"' EXIT

fail() { echo "FAILED: $*" >&2; exit 1; }
has() { grep -qF -- "$2" "$1" || fail "$1 lacks $2: $(head -c 2000 "$1")"; }
lacks() { ! grep -qF -- "$2" "$1" || fail "$1 has $2: $(head -c 2000 "$1")"; }

# refused WORDS COMMAND...: the command fails, and says so.
refused() {
    ! "${@:2}" >"$scratch/refusal" 2>&1 || fail "this succeeded: ${*:2}"
    has "$scratch/refusal" "$1"
}

eventually() {
    for _ in $(seq 1200); do
        if "$@"; then return; fi
        sleep 0.1
    done
    fail "waited in vain for $*"
}

# run_parts NAME 'PART...' WANTED...
run_parts() {
    local part
    (($# > 2)) || fail "name a part: $2"
    for part in "${@:3}"; do
        [[ " $2 " == *" $part "* ]] || fail "there is no part called $part"
        "$part"
        echo "$1: $part ok"
    done
}
