#include "probes/capacity/users.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::size_t kMaxOwnersListed = 5;

/// These create their few QPs when the device comes up. Any other module, such as a storage client, may need more.
constexpr auto kCoreModules = std::to_array<std::string_view>(
    {"ib_core", "ib_mad", "ib_cm", "ib_umad", "ib_ipoib", "mlx5_ib", "mlx4_ib", "rdma_rxe", "bnxt_re", "irdma"});

bool is_core_module(const Owner& owner) {
  return owner.kind == OwnerKind::Kernel &&
         std::find(kCoreModules.begin(), kCoreModules.end(), owner.kernel_module) != kCoreModules.end();
}

Error cannot_see_users(const std::string& device, std::string_view why) {
  return {fmt::format("cannot see who uses {}: {}", device, why)};
}

}  // namespace

Status require_unused(const Snapshot& snapshot, const std::string& device, int own_pid) {
  for (const Blindspot& blindspot : snapshot.host.blindspots) {
    if (blindspot.kind == BlindspotKind::NoNetlink || blindspot.kind == BlindspotKind::PidNamespace) {
      return cannot_see_users(device, blindspot.what);
    }
  }
  const Device* found = snapshot.find_device(device);
  if (found == nullptr || found->stale || !found->resources[ResourceKind::Qp].used) {
    return cannot_see_users(device, "the kernel does not report its resources");
  }
  for (const ReaderStatus& reader : snapshot.readers) {
    if (reader.device == device && reader.reader == "resources" && !reader.ok)
      return cannot_see_users(device, reader.error);
  }
  std::vector<std::string> users;
  for (const Owner& owner : found->owners) {
    if (owner.pid() != own_pid && !is_core_module(owner)) users.push_back(owner.label());
  }
  if (users.empty()) return {};
  if (users.size() > kMaxOwnersListed) {
    users[kMaxOwnersListed] = fmt::format("{} more", users.size() - kMaxOwnersListed);
    users.resize(kMaxOwnersListed + 1);
  }
  return Error{fmt::format("{} is in use by {}", device, join(users, ", "))};
}

}  // namespace rdmatop::probes
