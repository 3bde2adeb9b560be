#include "core/owner.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace rdmatop {

std::string Owner::label() const {
  if (kind == OwnerKind::Kernel) return fmt::format("kernel ({})", printable(kernel_module));
  if (kind == OwnerKind::Process) {
    if (process.command.empty()) return fmt::format("pid {}", process.pid);
    return fmt::format("{} (pid {})", printable(process.command), process.pid);
  }
  if (candidates.empty()) return "unknown owner";
  std::vector<std::string> pids;
  pids.reserve(candidates.size());
  for (const int candidate : candidates) pids.push_back(std::to_string(candidate));
  return fmt::format("unknown owner (may be pid {})", join(pids, " or "));
}

}  // namespace rdmatop
