#include "probes/links/link_registers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>

#include "catalog/link_reasons.hpp"
#include "core/text.hpp"

namespace rdmatop::probes {
namespace {

constexpr unsigned kPddr = 0x5031, kPpcnt = 0x5008, kPphcr = 0x503e;
constexpr unsigned kPageRegisterBytes = 0x100, kPageStart = 8;
/// Each PCI function of a NIC has one port, and calls it 1.
constexpr std::string_view kLocalPort = "0x0.16:8=1";

/// The words of a register. Offsets are those of mstflint's register database, from the start of the page.
class RegisterPage {
 public:
  RegisterPage(std::vector<std::uint32_t> words, unsigned start) : words_(std::move(words)), start_(start) {}

  std::uint32_t word(unsigned offset) const { return words_.at((start_ + offset) / 4); }
  unsigned bits(unsigned offset, unsigned first, unsigned count) const {
    return word(offset) >> first & ((1U << count) - 1);
  }
  std::uint64_t counter(unsigned offset) const { return std::uint64_t{word(offset)} << 32 | word(offset + 4); }
  /// In a row of 16-bit values, the high half of a word comes first.
  unsigned half(unsigned offset, unsigned index) const {
    return bits(offset + index / 2 * 4, index % 2 == 0 ? 16 : 0, 16);
  }
  std::string text(unsigned offset) const {
    std::string bytes;
    for (unsigned at = 0; at < 16; ++at) bytes += static_cast<char>(bits(offset + at / 4 * 4, 24 - at % 4 * 8, 8));
    return padded_text(bytes);
  }

 private:
  std::vector<std::uint32_t> words_;
  unsigned start_;
};

Result<RegisterPage> read_pddr(const RegisterReader& read, unsigned page, std::string_view more = {}) {
  const std::string indexes = fmt::format("{},0x4.0:8={}{}", kLocalPort, page, more);
  return RegisterPage(TRY(read({kPddr, kPageRegisterBytes, indexes})), kPageStart);
}

/// The second word, which has the clear bit, stays 0.
Result<RegisterPage> read_ppcnt(const RegisterReader& read, unsigned group) {
  const std::string indexes = fmt::format("{},0x0.0:6={:#x}", kLocalPort, group);
  return RegisterPage(TRY(read({kPpcnt, kPageRegisterBytes, indexes})), kPageStart);
}

ModuleLimits alarm_limits(double high, double low) {
  return low < high ? ModuleLimits{.low_alarm = low, .high_alarm = high} : ModuleLimits{};
}

void add_pddr_light(const RegisterPage& page, unsigned lanes, Module& module) {
  constexpr unsigned kRx = 0x50, kTx = 0x60, kRxLimits = 0x88, kTxLimits = 0x8c;
  const auto as_signed = [](unsigned raw) { return static_cast<std::int16_t>(raw); };
  // Older firmware ignores the request for microwatts, and gives whole dBm. Every low alarm is then negative.
  const bool in_dbm = as_signed(page.half(kRxLimits, 1)) < 0 && as_signed(page.half(kRxLimits, 1)) > -100;
  const auto milliwatts = [&](unsigned offset, unsigned index) {
    const unsigned raw = page.half(offset, index);
    return in_dbm ? std::pow(10.0, std::clamp<int>(as_signed(raw), -100, 100) / 10.0) : raw / 1000.0;
  };
  // The page does not say how many lanes an OSFP has.
  const auto is_blank = [&](unsigned lane) { return page.half(kRx, lane) == 0 && page.half(kTx, lane) == 0; };
  if (lanes == 8 && std::ranges::all_of(std::array{4U, 5U, 6U, 7U}, is_blank)) lanes = 4;
  const auto light = [&](unsigned values, unsigned limits) {
    Light read{.limits = alarm_limits(milliwatts(limits, 0), milliwatts(limits, 1))};
    for (unsigned lane = 0; lane < lanes; ++lane) read.milliwatts.push_back(milliwatts(values, lane));
    const bool measured = read.limits.low_alarm || std::ranges::any_of(std::array{0U, 1U, 2U, 3U}, [&](unsigned lane) {
                            return page.half(values, lane) != 0;
                          });
    return measured ? read : Light{};
  };
  module.rx = light(kRx, kRxLimits);
  module.tx = light(kTx, kTxLimits);
}

Status read_pddr_module(const RegisterReader& read, Cable& cable) {
  struct Form {
    std::string_view name;
    unsigned lanes;
  };
  constexpr auto kForms = std::to_array<Form>({{"QSFP28", 4},
                                               {"QSFP+", 4},
                                               {"SFP", 1},
                                               {"SFP in a QSFP adapter", 1},
                                               {"backplane", 4},
                                               {"SFP-DD", 2},
                                               {"QSFP-DD", 8},
                                               {"QSFP (CMIS)", 4},
                                               {"OSFP", 8}});
  enum CableType { kUnidentified, kActive, kOptical, kPassiveCopper, kUnplugged };
  const RegisterPage page = TRY(read_pddr(read, 3, ",0x4.29:2=1"));
  const unsigned type = page.bits(0x4, 28, 4), identifier = page.bits(0x4, 8, 8);
  if (type == kUnplugged) return Error{"none is plugged in"};
  const Form form = identifier < kForms.size() ? kForms.at(identifier) : Form{"", 8};
  Module module{.kind = type == kActive          ? ModuleKind::ActiveCable
                        : type == kOptical       ? ModuleKind::Transceiver
                        : type == kPassiveCopper ? ModuleKind::Copper
                                                 : ModuleKind::Unknown,
                .form = std::string(form.name),
                .vendor = page.text(0x14),
                .part = page.text(0x24),
                .serial = page.text(0x3c)};
  if (type == kUnidentified && module.vendor.empty()) return Error{"the firmware has identified none"};
  if (type != kPassiveCopper) {
    const auto celsius = [&](unsigned offset, unsigned index) {
      return static_cast<std::int16_t>(page.half(offset, index)) / 256.0;
    };
    if (page.half(0x4c, 0) != 0) module.celsius = celsius(0x4c, 0);
    module.celsius_limits = alarm_limits(celsius(0x80, 0), celsius(0x80, 1));
    add_pddr_light(page, form.lanes, module);
  }
  cable.module = std::move(module);
  return {};
}

Status read_bit_errors(const RegisterReader& read, Cable& cable) {
  constexpr unsigned kPhysicalStatistics = 0x16, kExtendedPortCounters = 0x21, kLanes = 8;
  const RegisterPage page = TRY(read_ppcnt(read, kPhysicalStatistics));
  cable.read_at = mono_now();
  CableCounts& counts = cable.counts;
  for (unsigned lane = 0; lane < kLanes; ++lane) counts.lane_errors.push_back(page.counter(0x20 + 8 * lane));
  std::uint64_t of_lanes = 0;
  for (const std::uint64_t errors : counts.lane_errors) of_lanes += errors;
  // Without FEC nothing is corrected, and only the lanes count errors.
  counts[CableCount::RawErrors] = std::max(page.counter(0x18), of_lanes);
  counts[CableCount::ReceivedBits] = page.counter(0x8);
  counts[CableCount::EffectiveErrors] = page.counter(0x7c);
  if (const auto port = read_ppcnt(read, kExtendedPortCounters)) {
    counts[CableCount::SentWords] = port->counter(0x60);
    counts[CableCount::XmitWait] = port->counter(0x80);
  }
  return {};
}

Status read_histogram(const RegisterReader& read, Cable& cable) {
  constexpr unsigned kPphcrBytes = 0x50, kMaxBins = 16, kHistogramGroup = 0x23;
  if (!cable.link_up) return Error{"the link is down"};
  const RegisterPage ranges(TRY(read({kPphcr, kPphcrBytes, std::string(kLocalPort)})), 0);
  const unsigned bins = std::min(ranges.bits(0x4, 16, 8), kMaxBins);
  if (bins == 0) return Error{"the link has no Reed-Solomon FEC"};
  const RegisterPage page = TRY(read_ppcnt(read, kHistogramGroup));
  for (unsigned bin = 0; bin < bins; ++bin) {
    cable.counts.histogram.push_back(
        {ranges.bits(0x10 + 4 * bin, 0, 6), ranges.bits(0x10 + 4 * bin, 16, 6), page.counter(8 * bin)});
  }
  return {};
}

Status read_down_reasons(const RegisterReader& read, Cable& cable) {
  if (!cable.link_up) {
    const auto status = read_pddr(read, 1);
    if (!status && status.error().errno_value != EINVAL) return status.error();
    const std::string reason = status ? describe_link_status(status->bits(0x4, 0, 16)) : "";
    if (!reason.empty()) cable.down_reason = reason;
  }
  const RegisterPage page = TRY(read_pddr(read, 6));
  const unsigned receiver = page.bits(0x0, 0, 4), own = page.bits(0x4, 0, 8), far = page.bits(0x8, 0, 8);
  if (own == 0 && far == 0) return {};
  cable.last_down = {.reason = describe_down_reason(own),
                     .far_reason = describe_down_reason(far),
                     .receiver = receiver == 1   ? LinkEnd::Local
                                 : receiver == 2 ? LinkEnd::Remote
                                                 : LinkEnd::Unknown,
                     .commanded = is_commanded_down(own) || is_commanded_down(far)};
  return {};
}

}  // namespace

void read_link_registers(const RegisterReader& read, const std::set<CablePart>& parts, Cable& cable) {
  // What stops the tool itself would stop it again, perhaps each time after a timeout.
  std::optional<Error> tool_error;
  const RegisterReader careful = [&](const RawRegister& wanted) -> Result<std::vector<std::uint32_t>> {
    if (tool_error) return *tool_error;
    auto words = read(wanted);
    if (words) return words;
    const int number = words.error().errno_value;
    if (number == EOPNOTSUPP || number == EINVAL) return Error{"the firmware does not give it", "", EINVAL};
    tool_error = words.error();
    return words;
  };
  for (const auto& [part, read_part] :
       {std::pair{CablePart::LastDown, &read_down_reasons}, std::pair{CablePart::BitErrors, &read_bit_errors},
        std::pair{CablePart::Histogram, &read_histogram}, std::pair{CablePart::Module, &read_pddr_module}}) {
    if (!parts.contains(part)) continue;
    if (const Status done = read_part(careful, cable); !done) cable.lacks(part, done.error().message);
  }
}

}  // namespace rdmatop::probes
