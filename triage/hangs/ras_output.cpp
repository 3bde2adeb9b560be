#include "triage/hangs/ras_output.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "triage/decoding/line_cleaner.hpp"
#include "triage/hangs/plain_json.hpp"
#include "triage/hangs/ras_json.hpp"

namespace rdmatop::triage {
namespace {

constexpr int kMaxLinesBeforeReport = 12;
constexpr std::size_t kMaxRasLine = 64 << 10;

std::string cleaned_ras_line(std::string_view line) {
  return std::string(trim(clean_line(trim(line.substr(0, kMaxRasLine)))));
}

bool starts_json_report(std::string_view text) {
  if (!text.starts_with('{')) return false;
  const std::string_view key = trim(text.substr(1, 64));
  return key.starts_with("\"nccl_version\"") || key.starts_with("\"communicators\"");
}

/// One report in text, line by line. NCCL 2.24 to 2.32 differ in how they list ranks, and all forms are read.
class RasTextReport {
 public:
  explicit RasTextReport(std::uint64_t line) { report_.source.line = line; }

  bool has_communicators() const { return part_ != Part::Summary; }
  bool is_whole() const { return part_ == Part::Warnings; }

  /// False if the line is not known as a report's.
  bool read(const std::string& line, std::uint64_t number) {
    if (read_heading(line)) return true;
    if (part_ == Part::Summary || part_ == Part::Communicators) return read_table(line);
    return read_processes(line, number) || read_counts(line) || read_rank(line, number);
  }

  diagnosis::RasReport finish() && {
    std::erase_if(report_.communicators, [](const auto& c) { return c.mismatches.empty() && c.missing.empty(); });
    for (diagnosis::RasCommunicator& communicator : report_.communicators) {
      if (communicator.size != report_.gpus) continue;
      // Before 2.26, missing ranks and lost processes are listed apart.
      if (communicator.missing.size() == 1 && report_.lost_count == 1 && report_.lost.size() == 1) {
        const std::optional<std::uint32_t> rank = communicator.missing.front().rank;
        communicator.missing.front() = report_.lost.front();
        communicator.missing.front().rank = rank;
      }
      report_.job_ranks.insert(report_.job_ranks.end(), communicator.missing.begin(), communicator.missing.end());
      for (const auto& [operation, counts] : communicator.mismatches) {
        for (const diagnosis::RasCount& count : counts)
          report_.job_ranks.insert(report_.job_ranks.end(), count.listed.begin(), count.listed.end());
      }
    }
    return std::move(report_);
  }

 private:
  enum class Part { Summary, Communicators, Errors, Warnings };
  enum class Block { Other, Unresponsive, Dead, MissingRanks, Mismatch };

  bool read_heading(const std::string& line) {
    static const RE2 kCommunicator(R"(#(\d+)-(\d+) \(([0-9a-f]+)\) ([A-Z]+))");
    std::uint32_t group = 0, index = 0;
    std::string hash, kind;
    if (line.starts_with("Communicators...")) {
      part_ = Part::Communicators;
    } else if (line == "Errors" || line == "Warnings") {
      part_ = line == "Errors" ? Part::Errors : Part::Warnings;
    } else if (line == "INCOMPLETE" || line == "DEAD" || line == "TIMEOUT") {
      block_ = line == "DEAD" ? Block::Dead : line == "INCOMPLETE" ? Block::Unresponsive : Block::Other;
    } else if (line.starts_with('#') && RE2::FullMatch(line, kCommunicator, &group, &index, &hash, &kind)) {
      const auto [entry, is_new] = communicators_.try_emplace({group, index}, report_.communicators.size());
      if (is_new) report_.communicators.push_back({communicator_hash(hash), sizes_[group]});
      current_ = entry->second;
      block_ = kind == "INCOMPLETE" ? Block::MissingRanks : kind == "MISMATCH" ? Block::Mismatch : Block::Other;
      operation_.clear();
    } else {
      return line.starts_with("===") || line.starts_with("Group Comms") || line.starts_with("(total)");
    }
    return true;
  }

  bool read_table(const std::string& line) {
    // The last row of the summary ends in the number of GPUs, whichever of its layouts is used.
    static const RE2 kTotals(R"((?:\d+ ){2,4}(\d+))");
    static const RE2 kGroup(R"((\d+) (\d+) \d+ [\d-]+ (\d+) \d+ [A-Z]+ [A-Z,]+)");
    if (part_ == Part::Summary) return RE2::FullMatch(line, kTotals, &report_.gpus);
    std::uint32_t group = 0, count = 0, size = 0;
    if (!RE2::FullMatch(line, kGroup, &group, &count, &size)) return line.starts_with("No communicator data");
    sizes_[group] = size;
    report_.communicator_count += count;
    return true;
  }

  bool read_processes(const std::string& line, std::uint64_t number) {
    static const RE2 kCount(R"((?:Missing communicator data from )?(\d+) job process.*)");
    static const RE2 kProcess(R"(Process (\d+) on node (\S{1,64}) managing GPUs? (\d+).*)");
    if (block_ != Block::Unresponsive && block_ != Block::Dead) return false;
    std::uint32_t count = 0, pid = 0, gpu = 0;
    std::string host;
    if (RE2::FullMatch(line, kCount, &count)) {
      report_.lost_count += count;
      return true;
    }
    if (!RE2::FullMatch(line, kProcess, &pid, &host, &gpu)) return false;
    report_.lost.push_back({std::nullopt, host, pid, gpu, block_ == Block::Dead, number});
    return true;
  }

  bool read_counts(const std::string& line) {
    static const RE2 kOperation(R"(Communicator ranks have different (?:(\w{1,64}) operation counts|status))");
    static const RE2 kCount(R"((?:(\d+) ranks have|Rank \d+ has) (?:launched up to operation (\d+)|not launched).*)");
    if (block_ != Block::Mismatch) return false;
    if (RE2::FullMatch(line, kOperation, &operation_)) return true;
    std::string ranks, launched;
    if (operation_.empty() || !RE2::FullMatch(line, kCount, &ranks, &launched)) return false;
    report_.communicators[current_].mismatches[operation_].push_back(
        {parse_unsigned(launched).value_or(0), static_cast<std::uint32_t>(parse_unsigned(ranks).value_or(1))});
    return !ranks.empty();  // A rank that is alone is described on the same line.
  }

  bool read_rank(const std::string& line, std::uint64_t number) {
    static const RE2 kRank(R"(Rank (\d+) .*-- GPU (\d+) .*managed by process (\d+) on node (\S{1,64}))");
    static const RE2 kBareRank(R"((?:Rank|The missing ranks?:) (\d+).*)");
    if (block_ != Block::MissingRanks && block_ != Block::Mismatch) return false;
    diagnosis::RasCommunicator& communicator = report_.communicators[current_];
    diagnosis::RasRank listed{.line = number};
    std::uint32_t rank = 0, gpu = 0, pid = 0;
    if (RE2::FullMatch(line, kRank, &rank, &gpu, &pid, &listed.host)) {
      listed.pid = pid;
      listed.gpu = gpu;
    } else if (!RE2::FullMatch(line, kBareRank, &rank)) {
      return false;
    }
    listed.rank = rank;
    if (block_ == Block::MissingRanks) {
      communicator.missing.push_back(std::move(listed));
    } else if (const auto counts = communicator.mismatches.find(operation_); counts != communicator.mismatches.end()) {
      counts->second.back().listed.push_back(std::move(listed));
    }
    return true;
  }

  diagnosis::RasReport report_;
  Part part_ = Part::Summary;
  Block block_ = Block::Other;
  std::map<std::uint32_t, std::uint32_t> sizes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> communicators_;
  std::size_t current_ = 0;
  std::string operation_;
};

class RasOutputReader {
 public:
  RasOutput run(std::string_view text) && {
    while (!text.empty()) {
      ++line_;
      if (starts_json_report(text)) read_json(text);
      read_line(take_line(text));
    }
    end_text_report();
    return std::move(output_);
  }

 private:
  void read_json(std::string_view& text) {
    end_text_report();
    const std::string_view before = text;
    const Result<PlainData> data = take_json(text);
    if (!data) {
      output_.problem = data.error().within(fmt::format("the RAS report at line {}", line_));
    } else if (std::optional<diagnosis::RasReport> report = read_ras_json(*data, line_)) {
      output_.reports.push_back(*std::move(report));
    } else {
      output_.has_other_lines = true;
    }
    line_ += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
  }

  void read_line(std::string_view raw) {
    const std::string line = cleaned_ras_line(raw);
    if (line.empty() || contains(line, " compiled with CUDA ") || line.starts_with("CUDA runtime version")) return;
    if (line == "Job summary" || (line.starts_with("Communicators...") && (!open_ || open_->has_communicators()))) {
      end_text_report();
      open_.emplace(line_);
    }
    const bool known = line == "Job summary" || (open_ && open_->read(line, line_));
    if (!known && !raw.starts_with("  ")) output_.has_other_lines = true;
  }

  void end_text_report() {
    if (!open_) return;
    const bool whole = open_->is_whole();
    diagnosis::RasReport report = std::move(*open_).finish();
    open_.reset();
    if (!whole) output_.problem = Error{fmt::format("the RAS report at line {} is cut short", report.source.line)};
    if (whole || !report.lost.empty()) output_.reports.push_back(std::move(report));
  }

  RasOutput output_;
  std::optional<RasTextReport> open_;
  std::uint64_t line_ = 0;
};

}  // namespace

bool is_ras_output(std::string_view head) {
  const bool may_be_json = contains(head, "\"communicators\"");
  if (!may_be_json && !contains(head, "Communicators...")) return false;
  head = without_bom(head);
  for (int i = 0; i < kMaxLinesBeforeReport && !head.empty(); ++i) {
    if (may_be_json && starts_json_report(head)) return true;
    const std::string line = cleaned_ras_line(take_line(head));
    if (line == "Job summary" || line.starts_with("Communicators... (")) return true;
  }
  return false;
}

RasOutput read_ras_output(std::string_view text) { return RasOutputReader().run(without_bom(text)); }

}  // namespace rdmatop::triage
