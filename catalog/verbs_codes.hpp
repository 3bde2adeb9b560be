#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "catalog/symptoms.hpp"

/// The numbers and phrases that the RDMA libraries print, and what they mean.
namespace rdmatop {

inline constexpr int kFlushStatus = 5;
inline constexpr int kRetryExceededStatus = 12;

/// An ibv_wc_status.
struct StatusInfo {
  int status;
  std::string_view name;  ///< After IBV_WC_.
  std::string_view text;  ///< As ibv_wc_status_str gives it.
  int syndrome;           ///< In an mlx5 CQE; 0 for none.
  FailureClass failure;   ///< The nearest class, for a status that has none of its own.
  std::string_view meaning;
  CauseList own_causes;  ///< Where those of its class would mislead.

  CauseList causes() const { return own_causes.empty() ? info_of(failure).causes : own_causes; }
  /// The first sentence of `meaning`, which holds for any program. The rest is about jobs.
  std::string_view summary() const { return meaning.substr(0, std::min(meaning.find(". "), meaning.size() - 1) + 1); }
};

std::span<const StatusInfo> status_table();
const StatusInfo* find_status(int status);
const StatusInfo* status_of_syndrome(int syndrome);
const StatusInfo* status_of_text(std::string_view text);

/// A vendor error of NVIDIA adapters. No official table exists: these are pairings seen in public reports.
struct VendorErrorInfo {
  std::uint32_t code;
  std::optional<int> status;
  std::string_view meaning;
};

const VendorErrorInfo* find_vendor_error(std::uint32_t code);

enum class EventEffect {
  None,        ///< Part of normal running.
  Recovery,    ///< The port or the subnet manager came back.
  Addressing,  ///< Established connections may now use a stale address.
  Queue,       ///< One QP, CQ or SRQ is dead.
  Link,
  Adapter,
};

constexpr bool breaks_port(EventEffect effect) { return effect == EventEffect::Link || effect == EventEffect::Adapter; }
constexpr bool breaks_qps(EventEffect effect) { return effect == EventEffect::Queue || breaks_port(effect); }
CauseList causes_of(EventEffect effect);

/// An ibv_event_type.
struct EventInfo {
  int event;
  std::string_view text;  ///< As ibv_event_type_str gives it.
  EventEffect effect;
  std::string_view meaning;
};

std::span<const EventInfo> event_table();
const EventInfo* find_event(int event);
const EventInfo* event_of_text(std::string_view text);

/// glibc's English text, whatever the C library and locale here are.
struct ErrnoInfo {
  int value;
  std::string_view text;
};

std::span<const ErrnoInfo> errno_table();
std::optional<int> errno_of_text(std::string_view text);
struct ErrnoMeaning {
  std::string_view text;
  CauseList causes;
};

/// What an errno, or the lack of one, means from the call of that class. Null where nothing is known.
const ErrnoMeaning* errno_meaning(FailureClass failure, std::optional<int> errno_value);

}  // namespace rdmatop
