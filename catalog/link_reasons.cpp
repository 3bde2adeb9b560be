#include "catalog/link_reasons.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

namespace rdmatop {
namespace {

struct LinkReason {
  std::vector<unsigned> codes;
  std::string_view text;
};

// The numbers are those of mstflint 4.36's register database.
// clang-format off
const std::vector<LinkReason>& link_statuses() {
  static const auto& rows = *new std::vector<LinkReason>{
      {{1, 1033, 1034, 1054}, "the port or its module was disabled by a command"},
      {{2, 3, 4, 36, 38, 39, 60, 69}, "autonegotiation with the far end fails"},
      {{5, 6, 7, 8, 62, 63, 64, 65, 66}, "link training fails"},
      {{9, 10, 11, 12, 13}, "PCS or FEC does not lock; the two ends may be set differently"},
      {{14}, "the far end signals a fault"},
      {{15, 17, 42, 48, 49, 52, 70}, "the signal is too poor"},
      {{16, 20, 24, 25, 26, 27, 28, 29, 30, 31, 32, 1025, 1028, 1029, 1036}, "the cable or module is not supported"},
      {{34, 35, 1043, 1044, 1045, 1046}, "the link fell back to a lower speed"},
      {{57}, "no signal arrives"},
      {{1024}, "no cable is plugged in"},
      {{1026}, "the module's I2C bus is stuck"},
      {{1027}, "the module's memory is bad or not supported"},
      {{1030}, "the module shut down from heat"},
      {{1031}, "the cable is shorted"},
      {{1032, 1035, 1040}, "the module needs more power than the card or slot gives"},
      {{1042, 1047, 1048, 1050, 1051, 1052, 1053}, "the module has a fault"},
  };
  return rows;
}

const std::vector<LinkReason>& down_reasons() {
  static const auto& rows = *new std::vector<LinkReason>{
      {{1}, "an unknown reason"},
      {{2, 9, 16, 18, 28, 29, 30, 47}, "too many bit errors"},
      {{3, 4, 5, 6}, "loss of lock on the signal"},
      {{10}, "a retransmission timeout"},
      {{11}, "heartbeat errors"},
      {{12, 31}, "the credit watchdog"},
      {{13}, "too many integrity errors"},
      {{14}, "a buffer overrun"},
      {{15, 17, 22, 48}, "a command"},
      {{20}, "a fault that the other end signalled"},
      {{21}, "retraining that the other end began"},
      {{23}, "an unplugged cable"},
      {{24, 60}, "a module that stopped answering or reset"},
      {{25}, "a module that was too hot"},
      {{26, 27}, "a module that drew too much power"},
      {{32, 33, 34, 36}, "the other end being disabled"},
      {{35}, "the other end being too hot"},
      {{37}, "a reset of the other end"},
      {{38}, "a reset"},
      {{43}, "too many link recoveries"},
  };
  return rows;
}
// clang-format on

std::string reason_text(const std::vector<LinkReason>& rows, std::string_view what, unsigned code) {
  const auto row = std::ranges::find_if(rows, [&](auto& each) { return std::ranges::count(each.codes, code) > 0; });
  return row == rows.end() ? fmt::format("{} {}", what, code) : fmt::format("{} ({} {})", row->text, what, code);
}

}  // namespace

std::string describe_link_status(unsigned opcode) {
  constexpr unsigned kStillLooking = 128, kNotAvailable = 1023;
  if (opcode == 0 || opcode == kStillLooking || opcode == kNotAvailable) return {};
  return reason_text(link_statuses(), "status opcode", opcode);
}

std::string describe_down_reason(unsigned reason) {
  return reason == 0 ? "" : reason_text(down_reasons(), "reason", reason);
}

bool is_commanded_down(unsigned reason) {
  constexpr std::array kCommanded{15U, 17U, 22U, 32U, 33U, 34U, 36U, 37U, 38U, 48U};
  return std::ranges::count(kCommanded, reason) > 0;
}

std::string describe_extended_state(unsigned state) {
  constexpr std::array kStates{"autonegotiation with the far end fails",
                               "link training fails, or the far end signals a fault",
                               "PCS or FEC does not lock; the two ends may be set differently",
                               "the signal is too poor",
                               "no cable is plugged in",
                               "the cable is not supported, or is shorted",
                               "the module's memory is bad or not supported",
                               "calibration fails",
                               "the module needs more power than the card or slot gives",
                               "the module is too hot",
                               "the module is not ready"};
  return state < kStates.size() ? kStates.at(state) : fmt::format("ethtool's extended state {}", state);
}

}  // namespace rdmatop
