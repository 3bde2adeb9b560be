#pragma once

#include <string>
#include <vector>

#include "analysis/assessment.hpp"
#include "catalog/thresholds.hpp"
#include "core/text_layout.hpp"

/// A link in words, once for the findings, `rdmatop links`, the view and the Markdown summary. All of it is printable.
namespace rdmatop::analysis {

struct LinkFact {
  std::string_view label;
  std::string text;
  Tone tone = Tone::Plain;
};

/// One cable of a port, or the port alone while no cable has been read.
struct LinkView {
  const Device* device = nullptr;
  const Port* port = nullptr;
  const CableActivity* activity = nullptr;

  const Cable* cable() const { return activity != nullptr ? activity->cable : nullptr; }
  /// "mlx5_0:1", or "mlx5_bond_0:1 (eth2)"
  std::string name() const;
  bool up() const;
};

/// Of every port that has a link of its own.
std::vector<LinkView> link_views(const Assessment& assessment);
/// Whether every cable has been read, and those that have counts a second time.
bool cables_were_read_twice(const Assessment& assessment);

/// For a table. An unknown one has no text.
struct LinkSummary {
  LinkFact state, rate, far_end, module, celsius, light, raw_ber, pcie;
};
LinkSummary summarize_link(const LinkView& link, const Thresholds& thresholds);
/// All that is known, and why the rest is not.
std::vector<LinkFact> link_facts(const LinkView& link, const Thresholds& thresholds);

/// "NVIDIA MMA4Z00-NS400, serial number MT2312FT01234"
std::string describe_module(const Module& module);
/// "-1.2 -1.4 -9.8 -1.1 dBm; low warning -8.0, low alarm -10.0"
std::string describe_light(const Light& light);
/// "5.0e-10", or "0"
std::string format_ber(double ratio);
std::string describe_bit_errors(const CableActivity& activity);
/// "1: 5,120, 2: 31, 8: 3". Empty without corrections.
std::string describe_histogram(const std::vector<FecBin>& bins);
std::string describe_last_down(const LastDown& down);
/// "symbol_error +12, link_downed +1", for the switch port's errors.
std::string describe_far_errors(const CableCounts& counts, std::string_view sign);

}  // namespace rdmatop::analysis
