#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/result.hpp"
#include "probes/probe_report.hpp"

namespace rdmatop::probes {

/// NCCL_IB_HCA: a list of NAME[:PORT], in which each name is a prefix. "^" before it inverts it, and "=" makes the
/// names exact.
class HcaList {
 public:
  HcaList() = default;
  explicit HcaList(std::string_view text);

  bool admits(std::string_view device, int port) const;
  /// False if no port of the device can be admitted, so that it need not be opened.
  bool may_admit(std::string_view device) const;
  /// Whether it lists the device by its full name, and with `port` if that is given.
  bool names(std::string_view device, std::optional<int> port) const;

 private:
  struct Entry {
    std::string name;
    std::optional<std::uint64_t> port;
  };
  bool is_named(const Entry& entry, std::string_view device) const;

  std::vector<Entry> entries_;
  bool inverted_ = false, exact_ = false;
};

/// The variables by which NCCL picks a GID.
struct GidRule {
  std::optional<std::uint8_t> index;
  bool ipv6 = false;
  std::string range;  ///< ADDRESS/BITS, or empty.
  std::uint8_t roce_version = 2;
  std::uint8_t flid_index = 1;  ///< On InfiniBand, the GID that is taken if it holds an FLID.

  static auto fields(auto& r) {
    return std::tie("index", r.index, "ipv6", r.ipv6, "range", r.range, "roce_version", r.roce_version, "flid_index",
                    r.flid_index);
  }
  bool operator==(const GidRule&) const = default;
};

/// What decides the queues and the partition that packets travel in.
struct ServiceClass {
  std::uint8_t traffic_class = 0;
  std::uint8_t service_level = 0;
  std::uint16_t pkey_index = 0;

  static auto fields(auto& s) {
    return std::tie("traffic_class", s.traffic_class, "service_level", s.service_level, "pkey_index", s.pkey_index);
  }
};

struct PathSettings {
  HcaList hca;
  GidRule gid;
  ServiceClass service;
  bool ece = true;
  std::vector<NcclSetting> given;
};

/// Earlier entries win over later ones of the same name. Variables that do not shape the path are ignored.
Result<PathSettings> parse_path_settings(const std::vector<NcclSetting>& candidates);

/// `overrides`, then the environment, then nccl.conf, as this process or the process `like_pid` sees them.
Result<PathSettings> read_path_settings(std::vector<NcclSetting> overrides, std::optional<int> like_pid);

}  // namespace rdmatop::probes
