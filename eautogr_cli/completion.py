"""`eautogr completion`: the shell script, and the answers that it asks for."""

import shlex

from eautogr.config import LINKS, job_config, options
from eautogr.overrides import GROUPS, parse_arguments
from eautogr_cli.main import COMMANDS
from runners.errors import InputError
from runners.study.identity import flatten

USAGE = """\
Usage: eautogr completion bash|zsh

Print the script that completes commands, keys and names. Add this to ~/.bashrc or ~/.zshrc:
  eval "$(eautogr completion bash)"      # or zsh
"""
SCRIPTS = {
    # With no answer, bash completes file names by itself.
    "bash": """\
_eautogr() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $COMP_WORDBREAKS == *=* && $word == *=?* ]] && word=${word#*=}
    [[ $word == *= ]] && compopt -o nospace 2>/dev/null
    COMPREPLY+=("$word")
  done < <(eautogr completion --line "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _eautogr eautogr
""",
    "zsh": """\
_eautogr() {
  local -a found
  found=(${(f)"$(eautogr completion --line "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#found )); then
    compadd -Q -S '' -- ${(M)found:#*=}
    compadd -Q -- ${found:#*=}
  else
    compset -P '*='
    _files
  fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _eautogr eautogr
""",
}


def main(arguments: list[str]) -> int:
    match arguments:
        case ["--line", line]:
            for word in complete(line):
                print(word)
        case [shell] if shell in SCRIPTS:
            print(SCRIPTS[shell], end="")
        case ["-h" | "--help"]:
            print(USAGE, end="")
        case _:
            raise InputError("Name the shell: eautogr completion bash, or zsh.")
    return 0


def complete(line: str) -> list[str]:
    """The words that could finish the last one of `line`. None where a file name belongs."""
    try:
        _, *before, typed = shlex.split(line) + [""] * line.endswith(" ")
        return sorted(word for word in _candidates(before, typed) if word.startswith(typed))
    except (ValueError, InputError):  # a half-typed line need not make sense
        return []


def _candidates(before: list[str], typed: str) -> list[str]:
    match before:
        case []:
            return list(COMMANDS)
        case ["completion"]:
            return list(SCRIPTS)
        case ["data"]:
            return ["list", "get", "inspect"]
        case ["data", "get"]:
            return options("dataset")
        case ["run", *words] | ["data", "inspect", *words] | ["predict", _, *words]:
            return _settings(words, typed)
    return []


def _settings(words: list[str], typed: str) -> list[str]:
    arguments = parse_arguments(["-m", *words])
    values = {key: swept[0] for key, swept in arguments.values.items()}
    key, equals, text = typed.partition("=")
    if key in GROUPS and equals:
        listed = text[: text.rfind(",") + 1]
        return [f"{key}={listed}{name}" for name in options(key, values.get("config_dir"))]
    if equals:
        return []
    keys = [name for name in flatten(job_config(values, arguments.base)) if name not in LINKS]
    keys = [name for name in keys if not name.endswith(("_target_", ".name"))]
    ranges = {name.rpartition(".")[0] for name in keys if name.startswith("algo.space.")}
    if "." not in typed:
        keys, ranges = [name for name in keys if name.split(".")[0] not in GROUPS], set()
    return [f"{name}=" for name in {*GROUPS, *keys, *ranges} - {"algo.space"}]
