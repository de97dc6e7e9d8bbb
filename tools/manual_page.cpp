#include <fmt/format.h>

#include <sstream>

#include "tools/help.h"

namespace teracl::tools {
namespace {

constexpr const char* kClosingSections = R"(.SH ENVIRONMENT
.TP
.B OCL_ICD_VENDORS
The folder of .icd files that the OpenCL loader reads instead of /etc/OpenCL/vendors.
.TP
.B TERACL_DEVICES
With cpu or gpu, the driver lists only those devices.
.TP
.B TERACL_DEBUG
Words that make the driver say what it does. The word help lists them.
.TP
.B XDG_CACHE_HOME
Compiled kernels are kept in its folder teracl.
.SH EXIT STATUS
0 on success, 2 for a command line that cannot be parsed, and 1 for any other fault.
A command that runs a program ends with that program's status, or with 1 if that is 0 and there is a finding.
.SH SEE ALSO
.BR clinfo (1),
and the pages in share/doc/teracl of the prefix that TeraCL is installed in.
)";

// So that it is printed as it stands, and a command can be copied from the page.
std::string escaped(std::string_view text) {
  std::string roff = text.starts_with('.') ? R"(\&)" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\': roff += R"(\e)"; break;
      case '-': roff += R"(\-)"; break;
      case '\'': roff += R"(\(aq)"; break;
      case '`': roff += R"(\(ga)"; break;
      default: roff += letter;
    }
  }
  return roff;
}

std::string usage_of(const OptionHelp& option) {
  std::vector<std::string> names = option.names;
  for (std::string& name : names) name = fmt::format(R"(\fB{}\fR)", escaped(name));
  const std::string value = option.value.empty() ? "" : fmt::format(R"(\fI{}\fR)", escaped(option.value));
  return fmt::format("{}{}{}", fmt::join(names, ", "), names.empty() || value.empty() ? "" : " ", value);
}

std::string options_and_footer(const CommandHelp& command) {
  std::string roff;
  for (const OptionHelp& option : command.options) {
    roff += fmt::format(".TP\n{}\n{}\n", usage_of(option), escaped(option.purpose));
  }
  std::istringstream lines(command.footer);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) continue;
    roff += fmt::format(fmt::runtime(line.starts_with(' ') ? ".EX\n{}\n.EE\n" : ".PP\n{}\n"), escaped(line));
  }
  return roff;
}

}  // namespace

std::string manual_page(const CommandHelp& program, const std::string& version) {
  std::string roff = fmt::format(R"(.TH TERACL 1 "" "TeraCL {2}" "User Commands"
.nh
.ad l
.SH NAME
{0} \- {1}
.SH SYNOPSIS
)",
                                 program.name, escaped(program.purpose), version);
  for (const CommandHelp& command : program.commands) {
    roff += fmt::format(".SY \"{} {}\"\n", program.name, command.name);
    std::string operands;
    for (const OptionHelp& option : command.options) {
      if (option.names.empty()) {
        operands += usage_of(option) + '\n';
      } else {
        roff += fmt::format(".OP {} {}\n", escaped(option.names.front()), escaped(option.value));
      }
    }
    roff += operands;
  }
  roff += ".YS\n.SH OPTIONS\n" + options_and_footer(program) + ".SH COMMANDS\n";
  for (const CommandHelp& command : program.commands) {
    roff += fmt::format(".SS {}\n{}.\n{}", command.name, escaped(command.purpose), options_and_footer(command));
  }
  return roff + kClosingSections;
}

}  // namespace teracl::tools
