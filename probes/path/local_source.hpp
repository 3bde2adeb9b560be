#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "probes/probe_report.hpp"

/// By default Linux drops a packet, an ARP request included, whose source is one of the host's own IPv4 addresses.
namespace rdmatop::probes {

/// The sysctls that are in effect for an interface.
struct SourceChecks {
  std::string netdev;
  bool accept_local = false;
  bool strict_rp_filter = false;
  bool answers_for_other_interfaces = false;  ///< arp_ignore is 0.

  /// "accept_local is 0 on eth0", or nothing if it takes packets from this host's other interfaces.
  std::optional<std::string> why_dropped() const;
  /// "net.ipv4.conf.eth0.accept_local=1"
  std::string assignment(std::string_view name, int value) const;
};

/// Nothing unless the port's GID is an IPv4 address of this host.
std::optional<SourceChecks> read_source_checks(const ProbePort& port);

/// Whether the kernel asked for `to` itself on the interface of `from`, and not for a gateway, and got no answer.
bool has_unanswered_arp(const ProbePort& from, const ProbePort& to);

}  // namespace rdmatop::probes
