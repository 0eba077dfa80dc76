# Completion for bash. Where offsetctl has nothing to offer, file names are offered.
_offsetctl() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" \
        2>/dev/null | cut -f 1)
}
complete -o default -F _offsetctl offsetctl
