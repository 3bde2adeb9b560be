#include "analysis/plan/peer_channels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/units.hpp"

namespace rdmatop::analysis {
namespace {

constexpr std::uint64_t kFirstMinorByRanks = 20;
constexpr std::uint64_t kFirstMinorBySpeed = 29;
constexpr std::uint64_t kGigabytesOfAChannel = 14;  // NCCL_P2P_PER_CHANNEL_NET_BW

std::uint64_t channels_as_power_of_two(std::uint64_t channels) {
  return std::bit_ceil(std::min(channels, kMaxNcclChannels));
}

std::uint64_t starting_peer_channels(const NcclJob& settings) {
  if (settings.is_older_than(kFirstMinorBySpeed)) return 2;
  return channels_as_power_of_two((settings.nic_gbps / 8 + kGigabytesOfAChannel - 1) / kGigabytesOfAChannel);
}

}  // namespace

std::uint64_t peer_channels(const JobShape& shape, const NcclJob& settings) {
  if (settings.channels_per_peer) return *settings.channels_per_peer;
  const std::uint64_t available = channels_as_power_of_two(settings.channels);
  const std::uint64_t start = std::min(starting_peer_channels(settings), available);
  if (settings.is_older_than(kFirstMinorByRanks)) return start;
  // NCCL wants to serve every peer in one round, in which a channel takes only so many.
  const std::uint64_t peers_of_a_channel = settings.is_older_than(kFirstMinorBySpeed) ? 4 : 8;
  const std::uint64_t ranks = std::max<std::uint64_t>(rank_group(shape, settings).ranks(), 1);
  return std::clamp<std::uint64_t>(std::bit_floor(available * peers_of_a_channel / ranks), 1, start);
}

std::string peer_channels_basis(const JobShape& shape, const NcclJob& settings) {
  if (settings.channels_per_peer) return "given by --channels-per-peer";
  if (settings.is_older_than(kFirstMinorByRanks)) return "the default of NCCL 2.12 to 2.19, at any number of ranks";
  const bool by_speed = !settings.is_older_than(kFirstMinorBySpeed);
  return fmt::format(
      "derived from {} and {} as NCCL {} does: it starts at {}{} and halves until all peers fit one round",
      count_of(rank_group(shape, settings).ranks(), "rank"), count_of(settings.channels, "channel"),
      by_speed ? "from 2.29" : "2.20 to 2.28", starting_peer_channels(settings),
      by_speed ? fmt::format(" for a NIC of {} Gb/s", settings.nic_gbps) : "");
}

}  // namespace rdmatop::analysis
