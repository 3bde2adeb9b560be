#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/signal.hpp"

namespace rdmatop {

enum class SignalUnit { Events, Packets, Bytes, Microseconds, Ticks };
constexpr auto enum_names(SignalUnit) { return names("events", "packets", "bytes", "microseconds", "ticks"); }

/// Which end of a transfer counts it: the one that sends the data, the one that receives it, or the link itself.
enum class Side { Sender, Receiver, Either, Link };
constexpr auto enum_names(Side) { return names("sender", "receiver", "either", "link"); }

/// Traffic and Normal rise on a healthy port. A Serious fault can end a job, so an old count of one is still shown.
enum class SignalKind { Traffic, Normal, Fault, Serious };

struct SignalInfo {
  Signal signal;
  SignalUnit unit;
  Side side;
  SignalKind kind;
  std::string_view meaning;

  bool is_fault() const { return kind == SignalKind::Fault || kind == SignalKind::Serious; }
};

const SignalInfo& info_of(Signal signal);

/// The Prometheus counter that carries a signal. The two pause times share one, in seconds, and differ by a label.
std::string metric_name(Signal signal);

/// The signals that triage looks at on a suspect host.
std::span<const Signal> watched_signals();

}  // namespace rdmatop
