// A recording from anywhere, through the reader, the analysis and the reports.
#include <cstdint>
#include <tuple>

#include "analysis/analyzer.hpp"
#include "collector/recording/reader.hpp"
#include "report/snapshot_report.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rdmatop;
  const auto opened = collector::open_recording_bytes({reinterpret_cast<const char*>(data), size}, "fuzzed");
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
