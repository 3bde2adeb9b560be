#include "collector/links/ethtool_link.hpp"

#include <linux/ethtool_netlink.h>

#include "catalog/link_reasons.hpp"
#include "collector/netlink/attributes.hpp"
#include "collector/netlink/generic.hpp"

namespace rdmatop::collector {
namespace {

// ETHTOOL_A_FEC_STAT_HIST and its attributes, which are newer than the headers that we build with.
constexpr int kFecHistogramBin = 5, kBinLow = 2, kBinHigh = 3, kBinValue = 4;

FecBin parse_fec_bin(std::string_view attributes) {
  FecBin bin;
  for_each_attribute(attributes, [&](const Attribute& a) {
    if (a.type == kBinLow) bin.low = a.u32().value_or(0);
    if (a.type == kBinHigh) bin.high = a.u32().value_or(0);
    if (a.type == kBinValue) bin.codewords = a.u64().value_or(a.u32().value_or(0));
  });
  return bin;
}

}  // namespace

void add_fec_statistics(std::string_view attributes, CableCounts& counts) {
  for_each_attribute(attributes, [&](const Attribute& outer) {
    if (outer.type != ETHTOOL_A_FEC_STATS) return;
    // Each statistic is the total and then the lanes, and is empty where the driver does not count it.
    for_each_attribute(outer.bytes, [&](const Attribute& a) {
      if (a.type == kFecHistogramBin) counts.histogram.push_back(parse_fec_bin(a.bytes));
      if (a.type == ETHTOOL_A_FEC_STAT_UNCORR) counts[CableCount::UncorrectableBlocks] = a.u64();
      if (a.type != ETHTOOL_A_FEC_STAT_CORR_BITS) return;
      counts[CableCount::RawErrors] = a.u64();
      for (std::size_t at = 8; at + 8 <= a.bytes.size(); at += 8)
        counts.lane_errors.push_back(Attribute{a.type, a.bytes.substr(at)}.u64().value_or(0));
    });
  });
}

Result<EthtoolLink> EthtoolLink::open(std::string interface) {
  NetlinkSocket socket = TRY(NetlinkSocket::open(NETLINK_GENERIC));
  const Result<int> family = find_generic_family(socket, ETHTOOL_GENL_NAME);
  if (!family) return Error{"this kernel has no ethtool netlink, which came with Linux 5.6"};
  return EthtoolLink(std::move(socket), *family, std::move(interface));
}

NetlinkRequest EthtoolLink::request(const std::string& name, std::uint8_t command, std::uint32_t flags) const {
  constexpr int kHeader = 1;  // The same in every ethtool request.
  NetlinkRequest made = generic_request(name + " " + interface_, family_, command);
  made.nested(kHeader, [&] {
    made.text(ETHTOOL_A_HEADER_DEV_NAME, interface_).u32(ETHTOOL_A_HEADER_FLAGS, ETHTOOL_FLAG_COMPACT_BITSETS | flags);
  });
  return made;
}

std::string EthtoolLink::down_reason() {
  std::string reason;
  std::ignore = socket_.exchange(request("LINKSTATE_GET", ETHTOOL_MSG_LINKSTATE_GET), [&](std::string_view payload) {
    for_each_attribute(generic_attributes(payload), [&](const Attribute& a) {
      if (a.type == ETHTOOL_A_LINKSTATE_EXT_STATE && a.u8()) reason = describe_extended_state(*a.u8());
    });
  });
  return reason;
}

Status EthtoolLink::read_fec_statistics(CableCounts& counts) {
  return socket_.exchange(request("FEC_GET", ETHTOOL_MSG_FEC_GET, ETHTOOL_FLAG_STATS),
                          [&](std::string_view payload) { add_fec_statistics(generic_attributes(payload), counts); });
}

Result<std::string> EthtoolLink::read_module(unsigned page, unsigned offset, unsigned length) {
  constexpr std::uint8_t kI2cAddress = 0x50;
  NetlinkRequest read = request("MODULE_EEPROM_GET", ETHTOOL_MSG_MODULE_EEPROM_GET);
  read.u32(ETHTOOL_A_MODULE_EEPROM_OFFSET, offset).u32(ETHTOOL_A_MODULE_EEPROM_LENGTH, length);
  read.u8(ETHTOOL_A_MODULE_EEPROM_PAGE, page).u8(ETHTOOL_A_MODULE_EEPROM_I2C_ADDRESS, kI2cAddress);
  std::string bytes;
  TRY(socket_.exchange(read, [&](std::string_view payload) {
    for_each_attribute(generic_attributes(payload), [&](const Attribute& a) {
      if (a.type == ETHTOOL_A_MODULE_EEPROM_DATA) bytes = a.bytes;
    });
  }));
  return bytes;
}

}  // namespace rdmatop::collector
