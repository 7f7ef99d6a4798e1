# shellcheck shell=bash
# Bash completion for slicefuzz. Commands, options and targets come from the program itself.

# Takes the program. Lists the targets of the --pack on the line, or else the built-in ones.
_slicefuzz_targets() {
    local i path pack=()
    for ((i = 2; i < ${#COMP_WORDS[@]}; i++)); do
        [[ ${COMP_WORDS[i]} == --pack ]] || continue
        [[ ${COMP_WORDS[i + 1]-} != = ]] || i=$((i + 1))
        path=$(xargs printf %s <<<"${COMP_WORDS[i + 1]-}") # removes quotes, and runs nothing
        pack=(--pack "${path/#\~/$HOME}")
    done
    "$1" targets "${pack[@]}" | cut -d' ' -f1
}

# Takes the program, its command, and the option whose value is being typed, if any.
# Prints nothing where a file name belongs, so that bash's own completion takes over.
_slicefuzz_choices() {
    local help value
    help=$("$1" "$2" --help 2>/dev/null) || return
    value=$(awk -F '[= ]+' -v option="$3" '$2 == option && index($0, option "=") { print $3 }' <<<"$help")
    if [[ $value ]]; then
        [[ ! $value =~ ^[a-z|]+$ ]] || echo "${value//|/ }"
    elif [[ $4 == -* ]]; then
        sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help"
    else
        help=$(sed -n 2p <<<"$help")
        [[ $help != *TARGET* ]] || _slicefuzz_targets "$1" 2>/dev/null
        ((COMP_CWORD > 2)) || grep -oE '[a-z]+(\|[a-z]+)+' <<<"$help" | tr '|' ' '
    fi
}

_slicefuzz() {
    local program=${1/#\~/$HOME} word=${2#=} option=$3 choices
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p')"
    else
        choices=$(_slicefuzz_choices "$program" "${COMP_WORDS[1]}" "$option" "$word")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _slicefuzz slicefuzz
