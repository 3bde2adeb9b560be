#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "triage/digest.hpp"
#include "triage/reasoning/roster.hpp"

namespace rdmatop::triage {

/// PyTorch's watchdog waits up to half an hour.
inline constexpr Duration kLongestWatchdogWait = 35min;

/// A Group with its host, its peer and its time worked out.
struct Sighting {
  const Group* group = nullptr;
  std::string_view host;
  Party peer;
  std::optional<WallTime> at;

  const Facts& facts() const { return group->facts; }
};

using Sightings = std::vector<Sighting>;

enum class Order { Before, After, Unknown };

/// By the clock where both have one; else by their lines, if they are in one file.
Order order_of(const Sighting& one, const Sighting& other);
/// Of one or more.
const Sighting& first_of(const Sightings& sightings);

/// What the reasoning starts from: the logs' Digest, and the primary error picked from it.
class Incident {
 public:
  /// `near` gives the year to times that lack one, unless the logs do.
  Incident(const Digest& digest, AddressBook book, WallTime near);
  Incident(const Incident&) = delete;
  Incident& operator=(const Incident&) = delete;

  const Digest& digest() const { return digest_; }
  const Roster& roster() const { return roster_; }
  Sightings sightings(std::initializer_list<Role> roles) const;

  /// The lines of the same kind as the first real error, in the order of the logs. None where nothing failed.
  const Sightings& primary() const { return primary_; }
  /// Only where there is a primary error.
  const Sighting& first() const { return first_; }
  FailureClass failure() const { return primary_.empty() ? FailureClass::NotRdma : first_.facts().failure; }
  Citation cite(const Sighting& sighting) const;

 private:
  Sightings candidates() const;
  Sightings recent_kernel_events() const;
  Sightings events_that_count() const;
  Sightings other_failures() const;

  const Digest& digest_;
  Roster roster_;
  WallTime near_;
  Sightings primary_;
  Sighting first_;
};

}  // namespace rdmatop::triage
