#include "probes/checks/bandwidth.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.hpp"
#include "probes/checks/path_run.hpp"
#include "probes/endpoint/timing.hpp"

namespace rdmatop::probes {
namespace {

constexpr Duration kBandwidthSpan = 1s;
constexpr int kMeasurementsBeforeFailing = 3;
/// Our choice. One core, a busy CPU, a long path, a rate-limited VF or a job on the link can each leave a healthy port
/// at a small share of its link, so the link's rate alone shows only a path that is all but dead.
constexpr double kMinShareOfLink = 1e-4;
/// Our choice. Paths of one kind are measured alike, so they can be judged more closely.
constexpr double kMinShareOfFastest = 0.1;
constexpr const char* kBandwidthFigure = "bits_per_second";

Checked<double> stream_on(const Path& path) { return stream_writes(path.near.resources(), kBandwidthSpan, path.stop); }

Checked<double> connect_and_stream(const Path& path) {
  Connection connection(path, Transport::Rc);
  TRY(connection.connect_for_stream());
  return stream_on(path);
}

Fault too_slow(std::string detail) { return {ProbeFailure::SlowPath, "stream of writes", std::move(detail)}; }

}  // namespace

std::optional<std::uint64_t> link_rate_of(const PortInfo& from, const PortInfo& to) {
  const std::uint64_t rate = std::min(from.rate, to.rate);
  return rate == 0 || from.software || to.software ? std::nullopt : std::optional(rate);
}

bool is_far_below_link(double bits_per_second, std::uint64_t link_rate) {
  return bits_per_second < kMinShareOfLink * static_cast<double>(link_rate);
}

Checked<> check_bandwidth(Connection& connection, CheckOutput& output) {
  const Path& path = connection.path();
  const std::optional<std::uint64_t> link = link_rate_of(path.from, path.to);
  TRY(connection.connect_for_stream());
  double rate = TRY(stream_on(path));
  for (int done = 1; link && is_far_below_link(rate, *link) && done < kMeasurementsBeforeFailing; ++done) {
    const double again = TRY(stream_on(path));
    rate = std::max(rate, again);
  }
  output.figures = {{kBandwidthFigure, static_cast<std::uint64_t>(rate)}};
  output.detail = fmt::format("{} in writes of {} on {}", format_bit_rate(rate), format_bytes(kStreamMessageBytes),
                              count_of(connection.qps(), "QP"));
  if (!link) {
    output.detail += path.from.software || path.to.software ? ", not judged on a software device"
                                                            : ", not judged: the link's rate is unknown";
    return Done{};
  }
  output.figures.push_back({"link_bits_per_second", *link});
  output.detail += ", on a link of " + format_bit_rate(static_cast<double>(*link));
  if (!is_far_below_link(rate, *link)) return Done{};
  return too_slow(fmt::format("the best of {} measurements was {}", kMeasurementsBeforeFailing, output.detail));
}

PathBandwidth bandwidth_of(const PortPair& pair, const ProbedPath& path) {
  PathBandwidth bandwidth{.link_rate = link_rate_of(pair.from, pair.to), .loopback = path.loopback()};
  if (path.status() != ProbeStatus::Pass) return bandwidth;
  for (const ProbeResult& result : path.results) {
    for (const ProbeFigure& figure : result.figures) {
      if (figure.name == kBandwidthFigure) bandwidth.measured = figure.value;
    }
  }
  return bandwidth;
}

std::optional<std::size_t> find_much_faster_path(const std::vector<PathBandwidth>& paths, std::size_t own) {
  const PathBandwidth& judged = paths[own];
  if (!judged.measured || !judged.link_rate) return std::nullopt;
  std::size_t fastest = own;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const bool alike = paths[i].link_rate == judged.link_rate && paths[i].loopback == judged.loopback;
    if (alike && paths[i].measured > paths[fastest].measured) fastest = i;
  }
  const double least = kMinShareOfFastest * static_cast<double>(*paths[fastest].measured);
  return static_cast<double>(*judged.measured) < least ? std::optional(fastest) : std::nullopt;
}

std::optional<Fault> confirm_slower(const Path& slow, const Path& fast) {
  double best = 0, reference = 0;
  for (int done = 1; done < kMeasurementsBeforeFailing; ++done) {
    const Checked<double> other = connect_and_stream(fast);
    const Checked<double> own = connect_and_stream(slow);
    if (!own || !other) return std::nullopt;
    best = std::max(best, *own);
    reference = done == 1 ? *other : std::min(reference, *other);
    if (best >= kMinShareOfFastest * reference) return std::nullopt;
  }
  return too_slow(fmt::format("writes reached {}, while {} to {} carried {} at the same link rate",
                              format_bit_rate(best), fast.from.label(), fast.to.label(), format_bit_rate(reference)));
}

void fail_bandwidth_check(ProbedPath& path, const Fault& fault) {
  for (ProbeResult& result : path.results) {
    if (result.check != kBandwidthCheck) continue;
    std::vector<ProbeFigure> figures = std::move(result.figures);
    result = result_on(path.from, path.to, Transport::Rc, kBandwidthCheck, fault);
    result.figures = std::move(figures);
  }
}

}  // namespace rdmatop::probes
