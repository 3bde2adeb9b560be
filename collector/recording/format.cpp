#include "collector/recording/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "collector/netdev/qos.hpp"
#include "collector/recording/json_codec.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace rdmatop::collector {
namespace {

using codec::Json;

constexpr std::string_view kFormatName = "rdmatop-recording";

/// The number after a key. Inside a string the key's quotes would be escaped, so it cannot be forged there.
std::optional<std::uint64_t> number_after(std::string_view line, std::string_view quoted_key) {
  const std::size_t at = line.find(quoted_key);
  if (at == std::string_view::npos) return std::nullopt;
  line.remove_prefix(at + quoted_key.size());
  const std::string_view digits = trim(line.substr(0, line.find_first_of(",}")));
  if (const auto exact = parse_unsigned(digits)) return exact;
  const auto rounded = parse_double(digits);
  return rounded && *rounded >= 0 && *rounded < 0x1p63 ? std::optional(static_cast<std::uint64_t>(*rounded))
                                                       : std::nullopt;
}

template <class Decode>
auto parsed(std::string_view line, Decode decode) -> Result<decltype(decode(Json()))> {
  try {
    return decode(Json::parse(line));
  } catch (const std::exception& problem) {
    constexpr std::size_t kLongestQuote = 200;
    return Error{std::string(problem.what()).substr(0, kLongestQuote)};
  }
}

/// "paths" has each path once, and the column "path" has a QP's index in it.
std::string path_members(const std::vector<Qp>& qps) {
  std::map<const QpPath*, std::size_t> indexes;
  codec::Encoder paths{"["}, column{"["};
  for (const Qp& qp : qps) {
    std::optional<std::size_t> index;
    if (qp.path) {
      const auto [known, added] = indexes.try_emplace(qp.path.get(), indexes.size());
      if (added) paths.add_after_comma(*qp.path);
      index = known->second;
    }
    column.add_after_comma(index);
  }
  return indexes.empty() ? "" : fmt::format(R"(,"paths":{}],"path":{}])", paths.text, column.text);
}

void read_paths(const Json& list, std::vector<Qp>& qps, std::set<std::string>& unknown_names) {
  std::vector<std::shared_ptr<const QpPath>> paths;
  std::ignore = codec::decode(list.at("paths"), paths, unknown_names);
  const Json& column = list.at("path");
  for (std::size_t row = 0; row < qps.size(); ++row) {
    if (!column.at(row).is_null()) qps[row].path = paths.at(column.at(row).get<std::size_t>());
  }
}

}  // namespace

void restore_invariants(Snapshot& snapshot) {
  if (!snapshot.devices.empty()) snapshot.host.absence.reset();
  if (snapshot.devices.empty() && !snapshot.host.absence)
    snapshot.host.absence = {"the recorded host had no RDMA device", ""};
  for (Device& device : snapshot.devices) {
    for (Port& port : device.ports) {
      if (!port.netdev) continue;
      std::vector<int>& priorities = port.netdev->qos.dscp_priority;
      if (priorities.size() != kDscpValues || *std::max_element(priorities.begin(), priorities.end()) > 7)
        priorities.clear();
      if (port.netdev->qos.forced_traffic_class.value_or(0) > 255) port.netdev->qos.forced_traffic_class.reset();
    }
  }
}

std::string header_line() {
  return fmt::format("{{\"format\":\"{}\",\"version\":{}}}\n", kFormatName, kRecordingVersion);
}

Status check_header(std::string_view line) {
  const Json header = Json::parse(line, nullptr, false);
  const auto format = header.find("format");
  const auto version = header.find("version");
  if (format == header.end() || *format != kFormatName || version == header.end() || !version->is_number_unsigned()) {
    return Error{"not an rdmatop recording",
                 "recordings are made by 'rdmatop record FILE' and 'rdmatop serve --history DIR'"};
  }
  if (*version > kRecordingVersion) {
    return Error{fmt::format("a recording of format version {}, newer than version {} that this rdmatop reads",
                             version->dump(), kRecordingVersion),
                 "open it with a newer rdmatop"};
  }
  return {};
}

std::string sample_line(const Snapshot& snapshot, const std::vector<QpListReference>& qp_lists) {
  std::vector<std::uint64_t> numbers(qp_lists.size());
  std::ranges::transform(qp_lists, numbers.begin(), &QpListReference::number);
  codec::Encoder line{"{", numbers};
  // The times go first, for people and for time_of_sample().
  line.add_member("time", format_iso_time(snapshot.wall_time));
  codec::for_each_field(snapshot, [&](std::string_view key, const auto& member) { line.add_member(key, member); });
  return line.text + "}\n";
}

std::string qp_list_line(std::uint64_t number, const std::vector<Qp>& qps) {
  // By columns, which compress far better than rows.
  struct Column {
    codec::Encoder values;
    bool any_value = false;
  };
  std::vector<Column> columns;
  codec::for_each_field(
      Qp{}, [&](std::string_view key, const auto&) { columns.push_back({{fmt::format(",\"{}\":[", key)}}); });
  for (const Qp& qp : qps) {
    auto column = columns.begin();
    codec::for_each_field(qp, [&](std::string_view, const auto& member) {
      column->any_value = column->any_value || !codec::is_left_out(member);
      if (codec::is_left_out(member)) {
        column->values.add_after_comma(std::optional<int>());
      } else {
        column->values.add_after_comma(member);
      }
      ++column;
    });
  }
  std::string line = fmt::format("{{\"qp_list\":{}", number);
  for (const Column& column : columns) {
    if (column.any_value) line.append(column.values.text).push_back(']');
  }
  return line + path_members(qps) + "}\n";
}

std::optional<WallTime> time_of_sample(std::string_view line) {
  const auto nanoseconds = number_after(line, "\"wall_time_ns\":");
  return nanoseconds && *nanoseconds >> 62 == 0 ? std::optional(WallTime(Duration(*nanoseconds))) : std::nullopt;
}

std::optional<std::uint64_t> number_of_qp_list(std::string_view line) { return number_after(line, "\"qp_list\":"); }

Result<DecodedSample> parse_sample(std::string_view line, std::set<std::string>& unknown_names) {
  return parsed(line, [&](const Json& json) {
    DecodedSample sample;
    std::ignore = codec::decode(json, sample.snapshot, unknown_names);
    restore_invariants(sample.snapshot);
    for (std::size_t i = 0; i < sample.snapshot.devices.size(); ++i) {
      for (const QpTableField& field : kQpTableFields) {
        if (!(sample.snapshot.devices[i].*field.member)) continue;
        const Json number = json.at("devices").at(i).at(field.key).value("list", Json());
        std::ignore =
            codec::decode(number, sample.qp_lists.emplace_back(QpListReference{i, field}).number, unknown_names);
      }
    }
    return sample;
  });
}

Result<std::vector<Qp>> parse_qp_list(std::string_view line, std::set<std::string>& unknown_names) {
  return parsed(line, [&](const Json& json) {
    std::vector<const Json*> columns;
    codec::for_each_field(Qp{}, [&](std::string_view key, const auto&) {
      const auto column = json.find(std::string(key));
      columns.push_back(column == json.end() ? nullptr : &*column);
    });
    std::vector<Qp> qps(columns.front() != nullptr ? columns.front()->size() : 0);
    for (std::size_t row = 0; row < qps.size(); ++row) {
      auto read = [&, column = columns.begin()](std::string_view, auto& member) mutable {
        if (const Json* values = *column++) std::ignore = codec::decode(values->at(row), member, unknown_names);
      };
      fields(read, qps[row]);
    }
    if (json.contains("paths")) read_paths(json, qps, unknown_names);
    return qps;
  });
}

}  // namespace rdmatop::collector
