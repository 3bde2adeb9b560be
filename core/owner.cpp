#include "core/owner.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace rdmatop {

std::string Job::title() const {
  if (name.empty()) return printable(label());
  return printable(fmt::format("{}:{}{}{}", name_of(kind), pod_namespace, pod_namespace.empty() ? "" : "/", name));
}

std::string Process::label() const {
  if (pid == 0) return printable(command) + " (in another PID namespace)";
  return command.empty() ? fmt::format("pid {}", pid) : fmt::format("{} (pid {})", printable(command), pid);
}

std::string Process::label_with_job() const { return job ? fmt::format("{} of {}", label(), job->title()) : label(); }

std::string Owner::label() const {
  if (kind == OwnerKind::Kernel) return fmt::format("kernel ({})", printable(kernel_module));
  if (kind == OwnerKind::Process) return process.label();
  if (candidates.empty()) return "unknown owner";
  std::vector<std::string> pids;
  pids.reserve(candidates.size());
  for (const int candidate : candidates) pids.push_back(std::to_string(candidate));
  return fmt::format("unknown owner (may be pid {})", join(pids, " or "));
}

}  // namespace rdmatop
