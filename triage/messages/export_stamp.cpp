#include "triage/messages/export_stamp.hpp"

#include <fmt/format.h>

#include <iterator>

#include "core/address_book.hpp"
#include "core/text.hpp"
#include "triage/messages/pattern.hpp"

namespace rdmatop::triage {

void append_stamp(const ExportStamp& stamp, std::string& out) {
  const char clock = !stamp.time ? '-' : stamp.time->has_zone ? 'Z' : 'L';
  out += fmt::format("{0}{1} {2}{3} {4}{5}{0}", kStampMark, stamp.source_line, clock,
                     stamp.time ? stamp.time->milliseconds : 0, stamp.in_pod ? 'P' : 'H', stamp.host);
}

ExportStamp take_stamp(std::string_view& line) {
  if (!line.starts_with(kStampMark)) return {};
  static const PatternSet form(
      {PatternSet::Alternatives{R"(\x1e{value:\d{1,9}} {zone:[ZL-]}{uptime:\d{1,13}} (P{pod}|H{host}?)\x1e)"}});
  const Fields fields = form.match(line.substr(0, line.find(kStampMark, 1) + 1));
  if (fields.layout.row < 0) return {};
  line.remove_prefix(fields.layout.end);
  const bool in_pod = !fields[Field::Pod].empty();
  ExportStamp stamp{.source_line = static_cast<std::uint32_t>(parse_unsigned(fields[Field::Value]).value_or(0)),
                    .host = short_host_name(fields[in_pod ? Field::Pod : Field::Host]),
                    .in_pod = in_pod};
  if (fields[Field::Zone] != "-") {
    const auto milliseconds = static_cast<std::int64_t>(parse_unsigned(fields[Field::Uptime]).value_or(0));
    stamp.time = LogTime{milliseconds, fields[Field::Zone] == "Z", true};
  }
  return stamp;
}

}  // namespace rdmatop::triage
