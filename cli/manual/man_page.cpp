#include <fmt/format.h>

#include "cli/manual/manual.hpp"
#include "cli/manual/outline.hpp"

namespace rdmatop::cli {
namespace {

constexpr std::string_view kManHead = R"(.TH RDMATOP 1 "" "rdmatop {}" "User Commands"
.nh
.ad l
.SH NAME
rdmatop \- diagnostics and observability for RDMA clusters
.SH SYNOPSIS
.B rdmatop
[\fICOMMAND\fR] [\fIOPTION\fR...]
.SH DESCRIPTION
.B rdmatop
finds faults in the RDMA devices of a host, and in the logs of jobs that used them. It names the cause and the next command to run.
With no command it shows a live view.
Options that several commands share may come before or after the command.
.SH COMMANDS
)";

constexpr std::string_view kManTail = R"(.SH EXIT STATUS
.TP
.B 0
Nothing is wrong.
.TP
.B 1
A warning or critical finding, a failed check, an RDMA fault in the logs, or a plan that does not fit.
.TP
.B 2
The command could not run. The reason and a hint are on standard error, and with \-\-json also in the error object on standard output.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I /var/lib/rdmatop
The history that rdmatop.service keeps.
.TP
.I /etc/default/rdmatop
Further options for rdmatop.service, as ARGS="...".
.TP
.I /usr/share/doc/rdmatop
The manual. findings.md is the runbook.
.TP
.I /usr/share/rdmatop
Grafana dashboards, Prometheus rules, and examples for Slurm and Kubernetes.
.SH SEE ALSO
.BR rdma (8),
.BR ibv_devinfo (1),
.BR mstreg (1)
)";

/// Quotes and hyphens stay ASCII, so that what is copied from the page runs.
std::string roff(std::string_view text) {
  return substitute(substitute(substitute(text, '\\', "\\e"), '-', "\\-"), '\'', "\\(aq");
}

std::string roff_line(std::string_view text) { return "\\&" + roff(text) + "\n"; }

std::string man_option_label(const OutlinedOption& option) {
  std::string value = fmt::format("\\fI{}\\fR{}", roff(option.value_name), option.many ? "..." : "");
  if (option.positional()) return value;
  return fmt::format("\\fB{}\\fR{}", roff(option.name), option.value_name.empty() ? "" : " " + value);
}

/// Indented lines are examples and tables, and keep their layout.
std::string man_notes(std::string_view notes) {
  std::string text;
  bool verbatim = false;
  for (const std::string_view line : split(notes, '\n')) {
    if (line.starts_with(' ') != verbatim) text += verbatim ? ".fi\n" : ".nf\n";
    verbatim = line.starts_with(' ');
    text += line.empty() ? ".sp\n" : roff_line(line);
  }
  return ".PP\n" + text + (verbatim ? ".fi\n" : "");
}

std::string man_section(const OutlinedCommand& outlined) {
  std::string usage = roff(outlined.path);
  std::string options;
  for (const OutlinedOption& option : outlined.options) {
    if (option.name == "--help" && contains(outlined.path, " ")) continue;
    if (option.required) usage += " " + man_option_label(option);
    if (option.positional() && !option.required) usage += fmt::format(" [{}]", man_option_label(option));
    options += fmt::format(".TP\n{}\n{}", man_option_label(option), roff_line(option.help));
  }
  const Command& command = *outlined.command;
  return fmt::format(".SS {}\n{}{}{}", usage, roff_line(command.summary), options,
                     command.notes.empty() ? "" : man_notes(command.notes));
}

}  // namespace

std::string man_page(const Command& root, const std::string& version) {
  std::string page = fmt::format(kManHead, version);
  for (const OutlinedCommand& command : outline_of(root)) page += man_section(command);
  return page.append(kManTail);
}

}  // namespace rdmatop::cli
