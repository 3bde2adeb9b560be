// A recording from anywhere, through the reader, the analysis and the reports.
#include <cstdint>
#include <string>
#include <tuple>

#include "analysis/analyzer.hpp"
#include "collector/recording/reader.hpp"
#include "collector/recording/records.hpp"
#include "report/snapshot_report.hpp"

namespace {

using namespace rdmatop;

/// A fuzzer cannot get past a history's checksums. So "LINE\0DIFFERENCES" is put into records that have the right ones.
std::string as_history(std::string_view input) {
  using namespace collector;
  const std::size_t end = input.find('\0');
  return history_header() + bytes_of({RecordKind::FirstLine, {}, compress_frame(input.substr(0, end))}) +
         bytes_of({RecordKind::Differences, {}, compress_frame(input.substr(end + 1))});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(reinterpret_cast<const char*>(data), size);
  if (bytes.starts_with(R"({"time")") && bytes.find('\0') != std::string::npos) bytes = as_history(bytes);
  const auto opened = collector::open_recording_bytes(bytes, "fuzzed");
  if (!opened) return 0;
  analysis::Analyzer analyzer;
  const auto discard = [](std::string_view) { return Status(); };
  for (std::size_t index = 0; index < opened->recording->size(); ++index) {
    const auto snapshot = opened->recording->at(index);
    if (!snapshot) continue;
    const analysis::AssessmentPtr assessment = analyzer.update(*snapshot);
    std::ignore = report::write_snapshot_json({*assessment, true}, discard);
    std::ignore = report::write_snapshot_text({*assessment, true}, {}, discard);
  }
  return 0;
}
