// Each script only asks `berth __complete`, so one that was saved to a file stays right after an upgrade. Saved scripts
// depend on the answer's form: a line with `words`, `files` or `command N`, then `WORD<tab>DESCRIPTION` lines.
// `command N` says that another command line starts N words after `berth`.

const bash = `# Completion for berth. In ~/.bashrc: eval "$(berth completion bash)"
_berth() {
  local kind at word _
  COMPREPLY=()
  {
    read -r kind at
    while read -r word _; do COMPREPLY+=("$word"); done
  } < <(berth __complete bash "@{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null </dev/null)
  if [[ $kind == words ]]; then
    compopt +o default 2>/dev/null
  elif [[ $kind == command ]] && declare -F _command_offset >/dev/null; then
    _command_offset "$at"
  elif [[ $kind == command && $at == "$COMP_CWORD" && $2 != */* ]]; then
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -c -- "$2")
  fi
  return 0
}
complete -o default -F _berth berth`;

const zsh = String.raw`#compdef berth
# Completion for berth. In ~/.zshrc, after compinit: eval "$(berth completion zsh)"
_berth() {
  local -a lines offers
  lines=("@{(@f)$(berth __complete zsh "@{(@Q)words[2,CURRENT]}" 2>/dev/null </dev/null)}")
  case $lines[1] in
    command*)
      shift @{lines[1]#* } words
      (( CURRENT -= @{lines[1]#* } ))
      _normal ;;
    files)
      compset -P 1 '--[^=]##='
      _files ;;
    *)
      offers=("@{(@)@{(@)lines[2,-1]//:/\\:}/$'\t'/:}")
      _describe berth offers ;;
  esac
}
if [[ $funcstack[1] == _berth ]]; then _berth "$@"; else compdef _berth berth; fi`;

const fish = String.raw`# Completion for berth. Save it as ~/.config/fish/completions/berth.fish
function __berth_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    set -l lines (berth __complete fish $words "$current" 2>/dev/null </dev/null)
    switch "$lines[1]"
        case 'command *'
            set -l at (string split ' ' $lines[1])[2]
            set -l rest
            test $at -le (count $words); and set rest (string escape -- $words[$at..-1])
            set -l line (string join ' ' -- $rest "$current")
            complete --do-complete="$line"
        case files
            __fish_complete_path "$current"
        case words
            set -e lines[1]
            string join \n -- $lines
    end
end
complete -c berth -f -a '(__berth_complete)'`;

// A template literal has no raw way to write the shell's `${`.
export const SCRIPTS: Record<string, string> = {
  bash: bash.replaceAll('@{', '${'),
  zsh: zsh.replaceAll('@{', '${'),
  fish,
};
