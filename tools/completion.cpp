#include <fmt/format.h>

#include "compiler/r600/isa/chip.h"
#include "tools/help.h"

namespace teracl::tools {
namespace {

// Where it offers nothing, the shell completes the names of files.
constexpr const char* kScript = R"script(# Completes the commands and options of teracl.
_teracl() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} offers= index
  COMPREPLY=()
  for ((index = 2; index < COMP_CWORD; ++index)); do
    [[ ${{COMP_WORDS[index]}} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((index + 1))
    elif ((index + 1 == COMP_CWORD)); then
      COMPREPLY=($(compgen -c -- "$word"))
    fi
    return 0
  done
  # The shell makes three words of --option=value.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word != = ]] || word=
  if ((COMP_CWORD == 1)); then
    offers='{commands}'
  elif [[ $previous == --chip ]]; then
    offers='{chips}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{cases}    esac
  fi
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
  return 0
}}
complete -o default -F _teracl teracl
)script";

std::string options_of(const CommandHelp& command) {
  std::string words = "--help";
  for (const OptionHelp& option : command.options) {
    for (const std::string& name : option.names) words += ' ' + name;
  }
  return words;
}

}  // namespace

std::string bash_completion(const CommandHelp& program) {
  std::string commands = options_of(program);
  std::string cases;
  for (const CommandHelp& command : program.commands) {
    commands += ' ' + command.name;
    cases += fmt::format("      {}) offers='{}' ;;\n", command.name, options_of(command));
  }
  std::vector<std::string_view> chips;
  for (const r600::Chip& chip : r600::chips()) chips.push_back(chip.name);
  return fmt::format(fmt::runtime(kScript), fmt::arg("commands", commands), fmt::arg("cases", cases),
                     fmt::arg("chips", fmt::to_string(fmt::join(chips, " "))));
}

}  // namespace teracl::tools
