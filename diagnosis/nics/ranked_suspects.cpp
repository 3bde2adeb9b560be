#include "diagnosis/nics/ranked_suspects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/address_book.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "diagnosis/nics/shared_switches.hpp"

namespace rdmatop::diagnosis {
namespace {

/// More hosts than this with one setting or limit are one suspect.
constexpr std::size_t kMaxHostsAlike = 20;
constexpr std::size_t kMaxCausesOfSuspect = 3;

void sort_by_urgency(std::vector<NicFault>& faults) {
  std::ranges::stable_sort(faults, {}, [](const NicFault& fault) {
    return std::tuple(fault.rank, fault.victims == 0, !fault.suspect.host.empty(),
                      -static_cast<int>(fault.suspect.confidence), -static_cast<int>(fault.severity), -fault.size,
                      fault.nics.empty() ? 0 : fault.nics.front());
  });
}

/// Gives `combine` the faults that have one key, the most urgent first, and keeps what it returns.
template <class Key, class Combine>
void combine_by(std::vector<NicFault>& faults, Key key, Combine combine) {
  sort_by_urgency(faults);
  std::map<decltype(key(faults.front())), std::vector<NicFault>> alike;
  for (NicFault& fault : faults) alike[key(fault)].push_back(std::move(fault));
  faults.clear();
  for (auto& entry : alike) {
    for (NicFault& fault : combine(std::move(entry.second))) faults.push_back(std::move(fault));
  }
}

NicList nics_of(const std::vector<NicFault>& faults) {
  std::set<std::size_t> nics;
  for (const NicFault& fault : faults) nics.insert(fault.nics.begin(), fault.nics.end());
  return {nics.begin(), nics.end()};
}

std::vector<NicFault> as_switches(const NicPlaces& places, const NicList& among, std::vector<NicFault> alike) {
  if (!alike.front().may_be_switch) return alike;
  for (const NicGroup& group : find_shared_switches(places, among, nics_of(alike))) {
    const auto is_member = [&](const NicFault& each) {
      return !each.suspect.host.empty() && std::ranges::binary_search(group.affected, each.nics.front());
    };
    NicFault first = *std::ranges::find_if(alike, is_member);
    std::erase_if(alike, is_member);
    // A cause that lies in a host does not spread over a switch's ports.
    std::erase_if(first.suspect.causes, [](const Cause* cause) { return cause->drain; });
    const Cause* of_switch = &cause_named("switch_fault");
    if (first.suspect.causes.empty() || first.suspect.causes.front()->site == FaultSite::Fabric) {
      std::erase(first.suspect.causes, of_switch);
      const bool has_own_cause =
          !first.suspect.causes.empty() && first.suspect.causes.front()->id == "no_subnet_manager";
      first.suspect.causes.insert(first.suspect.causes.begin() + (has_own_cause ? 1 : 0), of_switch);
    }
    alike.push_back(switch_fault(places, group, first.suspect.what, first));
  }
  return alike;
}

std::vector<NicFault> as_host(const NicPlaces& places, std::vector<NicFault> alike) {
  if (alike.size() == 1 || alike.front().suspect.host.empty()) return alike;
  NicFault all = alike.front();
  all.nics = nics_of(alike);
  std::vector<std::string> devices;
  for (const std::size_t nic : all.nics) {
    if (std::ranges::count(devices, places[nic].device) == 0) devices.push_back(places[nic].device);
  }
  if (devices.size() > 1) {
    all.suspect.why =
        fmt::format("that holds for {}. On {}, {}", join(devices, ", "), all.suspect.device, all.suspect.why);
    all.suspect.device.clear();
    all.suspect.far_end.clear();
  }
  return {all};
}

std::vector<NicFault> as_many_hosts(std::vector<NicFault> alike) {
  NicFault all = alike.front();
  if (alike.size() <= kMaxHostsAlike || all.suspect.host.empty() || all.rank == FaultRank::Failure) return alike;
  all.nics = nics_of(alike);
  for (const NicFault& each : alike) all.suspect.on_switch.push_back(each.suspect.host);
  std::ranges::sort(all.suspect.on_switch, natural_less);
  all.suspect.why = fmt::format("they are {:.200}. On {}, {}", compress_host_list(all.suspect.on_switch),
                                host_and_device(all.suspect.host, all.suspect.device), all.suspect.why);
  all.suspect.confidence = std::min(all.suspect.confidence, Confidence::Medium);
  all.suspect.host = all.suspect.device = all.suspect.far_end = "";
  return {all};
}

std::vector<NicFault> as_one_place(std::vector<NicFault> faults) {
  if (faults.front().suspect.host.empty()) return faults;
  for (std::size_t i = 1; i < faults.size(); ++i)
    faults.front().suspect.why += fmt::format(". It also {}: {}", faults[i].suspect.what, faults[i].suspect.why);
  faults.front().nics = nics_of(faults);
  faults.resize(1);
  return faults;
}

StepValues values_of_nic(const NicPlace& place) {
  const auto plain = [](const std::string& name) { return is_plain_name(name) ? name : ""; };
  return {{"host", place.host},
          {"device", plain(place.device)},
          {"port", std::to_string(place.port)},
          {"netdev", plain(place.netdev)},
          {"address", place.address},
          {"lid", place.lid != 0 ? std::to_string(place.lid) : ""},
          {"slurm_job", plain(place.slurm_job)},
          {"ping_bytes", place.mtu != 0 ? std::to_string(place.mtu + kRoceHeaderBytes) : ""}};
}

/// A few of its own hosts, and a few others for the paths that leave their switch.
std::string hosts_to_test(const NicPlaces& places, const NicFault& fault) {
  constexpr std::size_t kOfEachKind = 4;
  std::vector<std::string> own = hosts_at(places, fault.nics), hosts;
  for (const NicPlace& place : places) {
    const bool is_new = hosts.empty() || hosts.back() != place.host;
    if (hosts.size() < kOfEachKind && is_new && std::ranges::count(own, place.host) == 0) hosts.push_back(place.host);
  }
  own.resize(std::min(own.size(), 2 * kOfEachKind));
  hosts.insert(hosts.end(), own.begin(), own.end());
  if (hosts.size() < 2 || !std::ranges::all_of(hosts, is_plain_name)) return "";
  for (std::string& host : hosts) host = std::string(short_host_name(host));
  return compress_host_list(hosts);
}

StepContext context_of(const NicPlaces& places, const NicFault& fault, const StepValues& known) {
  const Suspect& suspect = fault.suspect;
  StepContext context{Adviser::Fleet, {{"host", suspect.on_switch.empty() ? suspect.host : suspect.on_switch.front()}}};
  if (!fault.nics.empty()) {
    context.here = values_of_nic(places[fault.nics.front()]);
    context.link_layer = places[fault.nics.front()].link_layer;
  }
  if (suspect.device.empty() && !fault.peer) context.here["device"] = "";
  if (fault.peer) context.peer = values_of_nic(places[*fault.peer]);
  context.here.insert(known.begin(), known.end());
  return context;
}

}  // namespace

std::string RankedSuspect::headline() const {
  const bool is_many = host.empty() && switch_name.empty();
  return fmt::format("{}{} {}", is_many ? "each of " + count_of(on_switch.size(), "host") : suspect_name(*this),
                     far_end.empty() ? "" : " (" + far_end + ")", what);
}

std::vector<NicFault> combine_faults(const NicPlaces& places, const NicList& among, std::vector<NicFault> faults) {
  using Faults = std::vector<NicFault>;
  combine_by(
      faults, [](const NicFault& f) { return std::pair(f.may_be_switch, f.suspect.what); },
      [&](Faults alike) { return as_switches(places, among, std::move(alike)); });
  combine_by(
      faults, [](const NicFault& f) { return std::pair(f.suspect.host, f.suspect.what); },
      [&](Faults alike) { return as_host(places, std::move(alike)); });
  combine_by(
      faults, [](const NicFault& f) { return std::pair(f.suspect.host.empty(), f.suspect.what); }, as_many_hosts);
  combine_by(faults, [](const NicFault& f) { return std::pair(f.suspect.host, f.suspect.device); }, as_one_place);
  for (NicFault& fault : faults) fault.may_be_switch = false;
  sort_by_urgency(faults);
  return faults;
}

std::vector<RankedSuspect> advise_on(const NicPlaces& places, const std::vector<NicFault>& faults,
                                     const StepValues& known) {
  std::vector<RankedSuspect> ranked;
  for (const NicFault& fault : faults) {
    RankedSuspect& suspect = ranked.emplace_back(RankedSuspect{fault.suspect, fault.severity, fault.nics});
    suspect.causes.resize(std::min(suspect.causes.size(), kMaxCausesOfSuspect));
    StepContext context = context_of(places, fault, known);
    // Where the place is certain and the cause is one of several, no cause is.
    const Confidence of_cause = suspect.causes.size() == 1 ? suspect.confidence : Confidence::Low;
    for (const Cause* cause : suspect.causes)
      suspect.likely.push_back({cause->id, of_cause, suspect.headline(), next_steps(cause->steps, context)});
    if (!suspect.host.empty() && suspect.confidence == Confidence::High && !suspect.causes.empty() &&
        std::ranges::all_of(suspect.causes, &Cause::drain)) {
      suspect.next =
          next_steps("drain", {Adviser::Fleet,
                               {{"host", is_plain_name(suspect.host) ? std::string(short_host_name(suspect.host)) : ""},
                                {"reason", drain_reason(*suspect.causes.front(), context.here["device"])}}});
    }
    const bool is_on_a_path = fault.rank == FaultRank::SharedPath || fault.rank == FaultRank::Symptom;
    if (known.contains("since") && fault.rank != FaultRank::SilentHost && suspect.reason != SuspectReason::OddOneOut)
      add_steps(suspect.next, next_steps("look_back", context));
    if (known.contains("since") && is_on_a_path) {
      context.here["host_list"] = hosts_to_test(places, fault);
      add_steps(suspect.next, next_steps("mesh", context));
    }
    add_steps(suspect.next, next_steps(suspect.likely));
  }
  return ranked;
}

std::vector<LikelyCause> causes_of_all(const std::vector<RankedSuspect>& suspects) {
  std::vector<LikelyCause> causes;
  for (const RankedSuspect& suspect : suspects) {
    for (const LikelyCause& cause : suspect.likely) {
      if (std::ranges::count(causes, cause.id, &LikelyCause::id) == 0) causes.push_back(cause);
    }
  }
  return causes;
}

}  // namespace rdmatop::diagnosis
