# Completion for nbsim in Bash, and in Zsh after bashcompinit. It asks the command, so it is never out of date.
_nbsim() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} nbsim=${COMP_WORDS[0]} choices=
    if [ "$COMP_CWORD" = 1 ]; then
        choices=$("$nbsim" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [ "${COMP_WORDS[COMP_CWORD - 1]}" = --device ]; then
        choices="cpu gpu"
    elif [ "${word#-}" != "$word" ]; then
        choices=$("$nbsim" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    elif [ "$command" = example ]; then
        choices=$("$nbsim" example | cut -d ' ' -f 1)
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _nbsim nbsim
