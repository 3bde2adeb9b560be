#include "triage/hangs/ras_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace rdmatop::triage {
namespace {

constexpr std::size_t kMaxRasText = 64;

class RasJsonReader {
  using Value = PlainData::Value;

 public:
  RasJsonReader(const PlainData& data, std::uint64_t line) : data_(data), line_(line) {}

  diagnosis::RasReport run(std::span<const Value> communicators) && {
    report_.time = data_.text(data_.root, "timestamp").substr(0, kMaxRasText);
    report_.source.line = line_;
    report_.communicator_count = static_cast<std::uint32_t>(communicators.size());
    for (const Value communicator : communicators) add(communicator);
    report_.gpus = std::max(static_cast<std::uint32_t>(gpus_.size()), largest_size_);
    report_.lost_count = static_cast<std::uint32_t>(report_.lost.size());
    if (largest_size_ < report_.gpus) report_.job_ranks.clear();
    return std::move(report_);
  }

 private:
  std::optional<std::uint32_t> small_number(Value object, std::string_view key) const {
    const std::optional<std::int64_t> number = data_.integer(object, key);
    if (!number || *number < 0 || *number > INT32_MAX) return std::nullopt;
    return static_cast<std::uint32_t>(*number);
  }

  diagnosis::RasRank read_rank(Value value) const {
    const std::string_view host = data_.text(value, "host").substr(0, kMaxRasText);
    return {small_number(value, "rank"),
            std::string(host == "unknown" ? "" : host),
            small_number(value, "pid"),
            small_number(value, "cuda_dev"),
            data_.integer(data_.find(value, "status"), "considered_dead") == 1,
            line_};
  }

  void add(Value value) {
    diagnosis::RasCommunicator communicator{communicator_hash(data_.text(value, "hash")),
                                            small_number(value, "size").value_or(0)};
    std::vector<diagnosis::RasRank> ranks;
    std::map<std::string_view, std::map<std::int64_t, std::vector<std::size_t>>> counts;
    for (const Value rank : data_.list(data_.find(value, "ranks"))) {
      data_.for_each_pair(data_.find(rank, "collective_counts"), [&](Value operation, Value count) {
        if (const auto launched = data_.integer(count); launched >= 0)
          counts[data_.text(operation).substr(0, kMaxRasText)][*launched].push_back(ranks.size());
      });
      ranks.push_back(read_rank(rank));
    }
    for (const auto& [operation, sets] : counts) {
      if (sets.size() < 2) continue;
      for (const auto& [launched, members] : sets) {
        diagnosis::RasCount count{static_cast<std::uint64_t>(launched), static_cast<std::uint32_t>(members.size())};
        for (const std::size_t member : members) count.listed.push_back(ranks[member]);
        communicator.mismatches[std::string(operation)].push_back(std::move(count));
      }
    }
    for (const Value missing : data_.list(data_.find(value, "missing_ranks"))) {
      const diagnosis::RasRank& rank = ranks.emplace_back(read_rank(missing));
      // A process that answers, but is not in the communicator, is starting or ending.
      if (!rank.dead && data_.integer(data_.find(missing, "status"), "unresponsive") != 1) continue;
      communicator.missing.push_back(rank);
      if (lost_.emplace(rank.host, rank.pid, rank.gpu).second) report_.lost.push_back(rank);
    }
    for (const diagnosis::RasRank& rank : ranks) {
      if (rank.pid) gpus_.emplace(rank.host, rank.pid, rank.gpu);
    }
    if (communicator.size > largest_size_) {
      largest_size_ = communicator.size;
      report_.job_ranks = std::move(ranks);
    }
    if (!communicator.mismatches.empty() || !communicator.missing.empty())
      report_.communicators.push_back(std::move(communicator));
  }

  const PlainData& data_;
  std::uint64_t line_;
  diagnosis::RasReport report_;
  std::set<std::tuple<std::string, std::optional<std::uint32_t>, std::optional<std::uint32_t>>> gpus_, lost_;
  std::uint32_t largest_size_ = 0;
};

}  // namespace

std::string communicator_hash(std::string_view text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  return fmt::format("{:0>16}", text.substr(0, kMaxRasText));
}

std::optional<diagnosis::RasReport> read_ras_json(const PlainData& data, std::uint64_t line) {
  const PlainData::Value communicators = data.find(data.root, "communicators");
  if (communicators.kind != PlainData::Kind::List) return std::nullopt;
  return RasJsonReader(data, line).run(data.list(communicators));
}

}  // namespace rdmatop::triage
