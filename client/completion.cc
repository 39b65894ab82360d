#include "client/completion.h"

#include <set>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace runctl::client {
namespace {

// Names are read line by line and quoted: `compgen -W` would expand what is in them.
constexpr char kScript[] = R"sh(_runctl() {
  local word=${COMP_WORDS[COMP_CWORD]} command= flags= takes_runs= name i
  local -a server=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    case ${COMP_WORDS[i]} in
      --home | --server | --token-file | --ca-file)
        server+=("${COMP_WORDS[i]}" "${COMP_WORDS[i + 1]}")
        i=$((i + 1)) ;;
      -*) ;;
      *) command=${command:-${COMP_WORDS[i]}} ;;
    esac
  done
  case $command in
@CASES@  esac
  COMPREPLY=()
  if [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$flags @FLAGS@" -- "$word"))
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --* && " $flags @FLAGS@ " == *" ${COMP_WORDS[COMP_CWORD - 1]} "* && " @SWITCHES@ " != *" ${COMP_WORDS[COMP_CWORD - 1]} "* ]]; then
    return
  elif [[ -z $command ]]; then
    COMPREPLY=($(compgen -W "@COMMANDS@" -- "$word"))
  elif [[ -n $takes_runs ]]; then
    while IFS= read -r name; do
      [[ $name == "$word"* ]] && COMPREPLY+=("$(printf %q "$name")")
    done < <("${COMP_WORDS[0]}" "${server[@]}" status -o names --limit 1000 2>/dev/null)
  fi
}
complete -o default -F _runctl runctl
)sh";

// Those that take no value are added to `switches` too.
std::string FlagsOf(const CLI::App& app, std::set<std::string>& switches) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      flags.push_back("--" + name);
      if (option->get_items_expected_max() == 0) switches.insert(flags.back());
    }
  }
  return absl::StrJoin(flags, " ");
}

}  // namespace

std::string CompletionScript(const CLI::App& app, const std::string& shell) {
  std::string cases;
  std::vector<std::string> commands;
  std::set<std::string> switches;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back(command->get_name());
    absl::StrAppend(&cases, "    ", command->get_name(), ") flags='", FlagsOf(*command, switches),
                    "'", command->get_option_no_throw("RUN") == nullptr ? "" : " takes_runs=1",
                    " ;;\n");
  }
  const std::string common = FlagsOf(app, switches);
  return absl::StrCat(shell == "zsh" ? "autoload -Uz bashcompinit && bashcompinit\n" : "",
                      absl::StrReplaceAll(kScript, {{"@CASES@", cases},
                                                    {"@FLAGS@", common},
                                                    {"@SWITCHES@", absl::StrJoin(switches, " ")},
                                                    {"@COMMANDS@", absl::StrJoin(commands, " ")}}));
}

}  // namespace runctl::client
