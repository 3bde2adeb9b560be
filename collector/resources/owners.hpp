#pragma once

#include <compare>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "collector/netlink/replies.hpp"
#include "collector/proc/process.hpp"

namespace rdmatop::collector {

struct OwnerId {
  OwnerKind kind = OwnerKind::Unknown;
  int pid = 0;
  std::string kernel_module;
  std::vector<int> candidates;

  auto operator<=>(const OwnerId&) const = default;
};

/// What OwnerResolver reads from /proc.
struct ProcessQueries {
  std::function<std::optional<int>(int thread)> process_of_thread;
  std::function<std::optional<std::uint64_t>(int pid)> start_ticks_of;
  std::function<DeviceFileOwners()> device_owners;
};

/// Finds the process behind each object of one device. The kernel names the creating thread, or nobody once that has
/// exited, and NCCL creates its objects on threads. So this goes by the thread, then by another object of the same
/// context, then by who owned that context before, then by elimination among those that have the device open.
/// It never guesses: what is left has only candidates.
class OwnerResolver {
 public:
  explicit OwnerResolver(ProcessQueries queries) : queries_(std::move(queries)) {}

  /// `new_qps` still name their creating threads. `rescan` allows the expensive search of /proc to be repeated for
  /// contexts that it has already failed on.
  void update(const Inventory& inventory, const std::vector<Qp>& new_qps, bool rescan);

  OwnerId owner_of(const TrackedObject& object);
  /// Turns each QP's creating thread into its owning process.
  void resolve(std::vector<Qp>& qps);
  /// For a QP that has been through resolve().
  OwnerId owner_of(const Qp& qp) const;
  /// The least direct way by which any of a process's contexts was found.
  Attribution attribution_of(int pid) const;

 private:
  struct Claim {
    int pid = 0;
    std::optional<std::uint64_t> start_ticks;
    Attribution attribution = Attribution::Thread;
  };

  std::optional<int> process_of(std::optional<int> thread);
  std::optional<std::uint32_t> context_of(std::optional<std::uint32_t> ctxn, std::optional<std::uint32_t> pdn) const;
  OwnerId owner_of_context(std::optional<std::uint32_t> context) const;
  void claim(std::optional<std::uint32_t> context, std::optional<int> thread, Attribution attribution);
  void eliminate(const std::set<std::uint32_t>& unclaimed, bool rescan);

  ProcessQueries queries_;
  std::map<int, std::optional<int>> process_by_thread_;  ///< Only for one update: thread IDs are reused.
  std::map<std::uint32_t, std::uint32_t> context_by_pd_;
  std::map<std::uint32_t, Claim> claims_;
  std::set<std::uint32_t> searched_;
  std::vector<int> candidates_;
};

}  // namespace rdmatop::collector
