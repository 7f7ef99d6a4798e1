# shellcheck shell=bash
# For tests that follow the page of the docs that $page names.
: "${page:?}"

# Takes a language, and the number of a code block in it.
block() {
    awk -v fence="\`\`\`$1" -v wanted="$2" '/^```/ { inside = $0 == fence && ++count == wanted; next } inside' "$page"
}

# Takes the exit status, a text that the output must hold, and a command.
ends_with() {
    local status=0 output=$PWD/output
    "${@:3}" >"$output" 2>&1 || status=$?
    cat "$output"
    [[ $status == "$1" ]] && grep -qF -- "$2" "$output"
}
