#pragma once

#include <memory>
#include <string>

#include "core/snapshot.hpp"
#include "report/text_style.hpp"

namespace rdmatop::report {

/// What `rdmatop trace` prints, piece by piece.
class TraceReport {
 public:
  virtual ~TraceReport() = default;
  virtual std::string begin(const Snapshot& first) = 0;
  virtual std::string add(const TraceEvent& event) = 0;
  virtual std::string end(WallTime now) = 0;
};

std::unique_ptr<TraceReport> trace_text_report(const TextStyle& style, bool only_failures);
/// One document, with each event on a line of its own.
std::unique_ptr<TraceReport> trace_json_report();

}  // namespace rdmatop::report
