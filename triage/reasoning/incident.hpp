#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "catalog/verbs_codes.hpp"
#include "triage/log_summary.hpp"
#include "triage/reasoning/host_map.hpp"

namespace rdmatop::triage {

/// PyTorch's watchdog waits up to half an hour.
inline constexpr Duration kLongestWatchdogWait = 35min;

/// A Group with its host, its peer and its time worked out.
struct LogEvent {
  const Group* group = nullptr;
  std::string_view host;
  HostDevice peer;
  std::optional<WallTime> at;

  const Facts& facts() const { return group->facts; }
};

using LogEvents = std::vector<LogEvent>;

enum class Order { Before, After, Unknown };

/// By the clock where both have one; else by their lines, if they are in one file.
Order order_of(const LogEvent& one, const LogEvent& other);
/// Of one or more.
const LogEvent& first_of(const LogEvents& log_events);

/// What the reasoning starts from: the logs' LogSummary, and the primary error picked from it.
class Incident {
 public:
  /// `near` gives the year to times that lack one, unless the logs do.
  Incident(const LogSummary& logs, AddressBook book, WallTime near);
  Incident(const Incident&) = delete;
  Incident& operator=(const Incident&) = delete;

  const LogSummary& logs() const { return logs_; }
  const HostMap& host_map() const { return host_map_; }
  LogEvents log_events(std::initializer_list<Role> roles) const;

  /// The lines of the same kind as the first real error, in the order of the logs. None where nothing failed.
  const LogEvents& primary() const { return primary_; }
  /// Only where there is a primary error.
  const LogEvent& first() const { return first_; }
  FailureClass failure() const { return primary_.empty() ? FailureClass::NotRdma : first_.facts().failure; }
  /// For a host that had an event: an adapter failure, else a lost link, else a change of address.
  EventEffect worst_event_on(std::string_view host) const;
  Citation cite(const LogEvent& log_event) const;

 private:
  LogEvents candidates() const;
  LogEvents recent_kernel_events() const;
  LogEvents events_that_count() const;
  LogEvents other_failures() const;

  const LogSummary& logs_;
  HostMap host_map_;
  WallTime near_;
  LogEvents primary_;
  LogEvent first_;
};

}  // namespace rdmatop::triage
