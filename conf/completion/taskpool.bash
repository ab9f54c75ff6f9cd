# Completion of taskpool for bash, with the package bash-completion. The program knows the words.
# shellcheck shell=bash

_taskpool() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s -n : || return

    local -a typed=("${words[@]:1:cword-1}") lines
    $split && typed+=("$prev")
    mapfile -t lines < <("$1" __complete "${typed[@]}" "$cur" 2>/dev/null)

    local line
    for line in "${lines[@]%%$'\t'*}"; do
        case $line in
        :files) _filedir ;;
        :directories) _filedir -d ;;
        :command\ *) _taskpool_command "${line#* }" ;;
        "$cur"*) COMPREPLY+=("$line") ;;
        esac
    done
}

# Completes the job's command, which begins at a word that bash may have split further.
_taskpool_command() {
    local before offset=0
    printf -v before %s "${words[@]:0:$1}"
    while [[ $before ]] && ((offset < COMP_CWORD)); do
        before=${before#"${COMP_WORDS[offset++]}"}
    done
    _command_offset "$offset"
}

complete -F _taskpool taskpool
