#include "diagnosis/mesh/rails.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "catalog/symptoms.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/nics/odd_ones.hpp"

namespace rdmatop::diagnosis {
namespace {

using NicNames = std::vector<std::pair<std::string, int>>;

NicNames nic_names_of(const MeshHost& host) {
  NicNames all;
  for (const MeshNic& nic : host.nics) all.emplace_back(nic.device, nic.port);
  return all;
}

const MeshHost& commonest_kind(const std::vector<MeshHost>& hosts) {
  std::map<NicNames, std::size_t> counts;
  for (const MeshHost& host : hosts) counts[nic_names_of(host)] += host.nics.empty() ? 0 : 1;
  return *std::ranges::max_element(
      hosts, {}, [&](const MeshHost& host) { return std::pair(counts[nic_names_of(host)], host.nics.size()); });
}

/// For each NIC of `model`, the position of its match in `host`.
std::vector<std::optional<std::size_t>> match_nics(const MeshHost& model, const MeshHost& host) {
  std::vector<std::optional<std::size_t>> matches(model.nics.size());
  const auto match = [&](auto belong_together) {
    for (std::size_t rail = 0; rail < matches.size(); ++rail) {
      for (std::size_t nic = 0; nic < host.nics.size() && !matches[rail]; ++nic) {
        if (belong_together(model.nics[rail], host.nics[nic]) && std::ranges::count(matches, nic) == 0)
          matches[rail] = nic;
      }
    }
  };
  match([](const MeshNic& a, const MeshNic& b) { return a.device == b.device && a.port == b.port; });
  match([](const MeshNic& a, const MeshNic& b) { return a.link_layer == b.link_layer && a.unused == b.unused; });
  return matches;
}

/// In a tie, the last in natural order is taken for the right one.
std::string gid_kind_of(const MeshNic& nic) {
  if (nic.link_layer != LinkLayer::Ethernet || !nic.gid) return fmt::format("of {}", name_of(nic.link_layer));
  if (nic.gid->gid.is_link_local()) return fmt::format("link-local ({})", name_of(nic.gid->type));
  return fmt::format("routable {} ({})", nic.gid->gid.is_ipv4() ? "IPv4" : "IPv6", name_of(nic.gid->type));
}

class RailFinder {
 public:
  explicit RailFinder(const std::vector<MeshHost>& hosts) : hosts_(hosts), model_(commonest_kind(hosts)) {}

  MeshRails find() {
    std::vector<std::size_t> order(hosts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, natural_less,
                             [&](std::size_t host) -> const std::string& { return hosts_[host].name; });
    std::vector<NicList> rails(model_.nics.size());
    std::vector<std::vector<std::string>> lacking(model_.nics.size());
    std::vector<std::string> with_more;
    for (const std::size_t host : order) {
      if (hosts_[host].absence) continue;
      const auto matches = match_nics(model_, hosts_[host]);
      for (std::size_t rail = 0; rail < matches.size(); ++rail) {
        if (matches[rail]) rails[rail].push_back(add_place({host, *matches[rail]}));
        if (!matches[rail]) lacking[rail].push_back(hosts_[host].name);
      }
      const auto matched =
          static_cast<std::size_t>(std::ranges::count_if(matches, [](auto match) { return match.has_value(); }));
      if (matched < hosts_[host].nics.size()) with_more.push_back(hosts_[host].name);
    }
    if (!with_more.empty())
      found_.notes.push_back(
          fmt::format("Not tested: the NICs of {:.200} that most hosts lack.", compress_host_list(with_more)));
    const bool any_in_use = std::ranges::any_of(rails, [&](const NicList& rail) { return is_in_use(rail); });
    for (std::size_t rail = 0; rail < rails.size(); ++rail) {
      if (is_in_use(rails[rail]) || !any_in_use) {
        add_missing_nics(model_.nics[rail], lacking[rail], rails[rail].size());
        add_rail(rails[rail]);
      } else {
        found_.notes.push_back(fmt::format("Not tested: {}, which is unused on most hosts.",
                                           port_name(model_.nics[rail].device, model_.nics[rail].port)));
      }
    }
    std::ranges::sort(found_.in_use);
    return std::move(found_);
  }

 private:
  const MeshNic& nic_at(std::size_t place) const {
    return hosts_[found_.ends[place].host].nics[found_.ends[place].nic];
  }

  std::size_t add_place(MeshEnd end) {
    const MeshNic& nic = hosts_[end.host].nics[end.nic];
    const bool has_address = nic.gid && nic.link_layer == LinkLayer::Ethernet;
    found_.places.push_back({.host = hosts_[end.host].name,
                             .device = nic.device,
                             .port = nic.port,
                             .link_layer = nic.link_layer,
                             .switch_name = nic.switch_name,
                             .switch_port = nic.switch_port,
                             .address = has_address ? nic.gid->gid.address() : "",
                             .netdev = has_address ? nic.gid->netdev : "",
                             .lid = nic.lid,
                             .mtu = nic.mtu});
    found_.ends.push_back(end);
    return found_.place_of[end] = found_.places.size() - 1;
  }

  bool is_in_use(const NicList& rail) const {
    const std::size_t used = std::ranges::count_if(rail, [&](std::size_t nic) { return !nic_at(nic).unused; });
    return 2 * used >= rail.size();
  }

  void add_missing_nics(const MeshNic& model, const std::vector<std::string>& hosts, std::size_t present) {
    if (hosts.size() > 1 && 3 * hosts.size() > present) {
      found_.notes.push_back(fmt::format("{} have no {}.", count_of(hosts.size(), "host"), model.device));
      return;
    }
    for (const std::string& host : hosts) {
      found_.faults.push_back(
          {.suspect = {.host = host,
                       .device = model.device,
                       .reason = SuspectReason::OddOneOut,
                       .why = fmt::format("{} {} it", count_of(present, "other host"), present == 1 ? "has" : "have"),
                       .what = "is missing",
                       .confidence = present > 1 ? Confidence::High : Confidence::Low,
                       .causes = CauseList("adapter_failure no_device_access").all()},
           .severity = Severity::Critical});
    }
  }

  struct Comparison {
    std::string_view noun, what;
    std::string (*value)(const MeshNic&);
    CauseList causes;
    FaultRank rank = FaultRank::Failure;
    bool only_lower = true;
  };

  NicList compare(const NicList& rail, const Comparison& comparison) {
    std::map<std::size_t, std::string> values;
    for (const std::size_t nic : rail) values[nic] = comparison.value(nic_at(nic));
    std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
    OddOnes odd = find_odd_ones(found_.places, values);
    std::erase_if(odd.odd,
                  [&](std::size_t nic) { return comparison.only_lower && natural_less(odd.usual, values[nic]); });
    const bool breaks_jobs = comparison.rank == FaultRank::Failure;
    if (!breaks_jobs && !odd.are_few) return {};
    for (const std::size_t nic : odd.odd) {
      const std::string why = fmt::format("its {} is {}, and that of {} is {}", comparison.noun, values[nic],
                                          count_of(odd.usual_count, "other host"), odd.usual);
      found_.faults.push_back(
          fault_at(found_.places, nic,
                   {.suspect = {.reason = SuspectReason::OddOneOut,
                                .why = why,
                                .what = std::string(comparison.what),
                                .confidence = odd.are_few && breaks_jobs ? Confidence::High : Confidence::Medium,
                                .causes = comparison.causes.all()},
                    .rank = comparison.rank,
                    .severity = breaks_jobs ? Severity::Critical : Severity::Warning}));
    }
    return odd.odd;
  }

  void add_rail(NicList rail) {
    found_.in_use.insert(found_.in_use.end(), rail.begin(), rail.end());
    std::erase_if(rail, [&](std::size_t place) {
      const MeshNic& nic = nic_at(place);
      if (nic.problem) found_.faults.push_back(local_fault(found_.places, place, *nic.problem, nic.detail));
      return nic.problem.has_value();
    });
    const NicList apart = compare(rail, {"GID", "has another kind of address than the rest of its rail", gid_kind_of,
                                         "wrong_gid no_ip_address", FaultRank::Failure, false});
    std::erase_if(rail, [&](std::size_t nic) { return std::ranges::binary_search(apart, nic); });
    compare(rail, {"RDMA MTU", "has a smaller MTU than the rest of its rail",
                   [](const MeshNic& nic) { return std::to_string(nic.mtu); }, "mtu_mismatch"});
    compare(rail,
            {"link rate", "has a slower link than the rest of its rail",
             [](const MeshNic& nic) { return nic.rate == 0 ? "" : fmt::format("{} Gb/s", nic.rate / 1'000'000'000); },
             "slow_link", FaultRank::Slow});
    found_.rails.push_back(std::move(rail));
  }

  const std::vector<MeshHost>& hosts_;
  const MeshHost& model_;
  MeshRails found_;
};

}  // namespace

NicFault local_fault(const NicPlaces& places, std::size_t nic, ProbeFailure failure, const std::string& detail) {
  const bool is_down = failure == ProbeFailure::PortDown;
  const bool is_roce = places[nic].link_layer == LinkLayer::Ethernet;
  const CauseList causes = is_down && is_roce ? CauseList("link_fault interface_down") : info_of(failure).causes;
  return fault_at(places, nic,
                  {.suspect = {.reason = is_down ? SuspectReason::PortEvent : SuspectReason::OnlyReporter,
                               .why = detail,
                               .what = is_down ? "is down" : fmt::format("cannot be used ({})", name_of(failure)),
                               .confidence = Confidence::High,
                               .causes = (causes.empty() ? CauseList("unsupported_request") : causes).all()},
                   .severity = Severity::Critical,
                   .may_be_switch = is_down});
}

MeshRails find_rails(const std::vector<MeshHost>& hosts) { return RailFinder(hosts).find(); }

}  // namespace rdmatop::diagnosis
