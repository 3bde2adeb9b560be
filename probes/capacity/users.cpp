#include "probes/capacity/users.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

constexpr std::size_t kMaxOwnersListed = 5;

/// These create their few QPs when the device comes up. Any other module, such as a storage client, may need more.
constexpr auto kCoreModules = std::to_array<std::string_view>(
    {"ib_core", "ib_mad", "ib_cm", "ib_umad", "ib_ipoib", "mlx5_ib", "mlx4_ib", "rdma_rxe", "bnxt_re", "irdma"});

/// A process may create QPs at any moment. A module such as ib_srpt takes a PD on every device, and may never use it.
bool is_user(const Owner& owner, int own_pid) {
  if (owner.kind != OwnerKind::Kernel) return owner.pid() != own_pid;
  return owner.qps > 0 && std::ranges::count(kCoreModules, owner.kernel_module) == 0;
}

Error cannot_see_users(const std::string& device, std::string_view why) {
  return {fmt::format("cannot see who uses {}: {}", device, why)};
}

}  // namespace

std::vector<std::string> devices_on_card_of(const Snapshot& snapshot, const std::string& device) {
  std::vector<std::string> names{device};
  const Device* own = snapshot.find_device(device);
  if (own == nullptr || !own->pci) return names;
  for (const Device& other : snapshot.devices) {
    if (&other != own && other.pci && card_of(*other.pci) == card_of(*own->pci)) names.push_back(other.name);
  }
  return names;
}

Status require_card_unused(const Snapshot& snapshot, const std::string& device, int own_pid) {
  for (const std::string& name : devices_on_card_of(snapshot, device)) {
    const Status unused = require_unused(snapshot, name, own_pid);
    if (!unused) return name == device ? unused : unused.error().within(device + " shares its card's firmware");
  }
  return {};
}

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
    if (is_user(owner, own_pid)) users.push_back(owner.label());
  }
  if (users.empty()) return {};
  if (users.size() > kMaxOwnersListed) {
    users[kMaxOwnersListed] = fmt::format("{} more", users.size() - kMaxOwnersListed);
    users.resize(kMaxOwnersListed + 1);
  }
  return Error{fmt::format("{} is in use by {}", device, join(users, ", "))};
}

}  // namespace rdmatop::probes
