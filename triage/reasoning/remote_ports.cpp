#include "triage/reasoning/remote_ports.hpp"

#include <fmt/format.h>

#include "core/gid.hpp"
#include "core/text.hpp"

namespace rdmatop::triage {

std::optional<Suspect> common_remote_port(const RunLog& logs, const HostMap& host_map,
                                          const diagnosis::JobEvidence& evidence) {
  constexpr std::uint64_t kLastUnicastLid = 0xbfff;
  std::set<std::string> addresses;
  diagnosis::NameSet reporters;
  std::optional<std::uint64_t> lid;
  for (const Group& group : logs.groups(Role::RemotePort)) {
    lid = parse_unsigned(group.facts.value);
    // On RoCE this field is 0, or the UDP source port.
    if (lid == 0U || lid > kLastUnicastLid) lid.reset();
    if (!lid && Gid::parse(group.facts.remote_gid).value_or(Gid()).is_empty()) continue;
    addresses.insert(lid ? lid_address(*lid) : canonical_address(group.facts.remote_gid));
    reporters.insert(host_map.author_of(group));
  }
  reporters.erase("");
  if (reporters.size() < 2 || addresses.size() != 1) return {};
  const std::string& address = *addresses.begin();
  const AddressOwner* known = host_map.book().find(address);
  const AddressOwner owner = known != nullptr ? *known : AddressOwner{is_address(address) ? address : ""};
  const bool timed_out = evidence.failure == FailureClass::RetryExceeded;
  return Suspect{.host = owner.host,
                 .device = owner.device,
                 .reason = SuspectReason::CommonPeer,
                 .why = fmt::format("{} is the peer in the errors of {}", address, diagnosis::name_or_count(reporters)),
                 .lid = lid,
                 .what = timed_out ? "stopped answering" : "is the common end of the failed connections",
                 .confidence = Confidence::Medium,
                 .causes = (timed_out ? CauseList("link_fault process_died host_down") : evidence.causes).all()};
}

}  // namespace rdmatop::triage
