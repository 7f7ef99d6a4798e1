# shellcheck shell=bash
# Bash completion for slicefuzz. Commands, options and targets come from the program itself.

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
        [[ $help != *TARGET* ]] || "$1" targets | cut -d' ' -f1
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
