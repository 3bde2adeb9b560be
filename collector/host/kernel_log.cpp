#include "collector/host/kernel_log.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>
#include <map>

#include "catalog/kernel_messages.hpp"
#include "core/text.hpp"

namespace rdmatop::collector {
namespace {

constexpr std::size_t kMaxEventsKept = 256;
constexpr std::size_t kMaxEventsShown = 64;
constexpr int kMaxOfOneFlood = 16;
constexpr std::size_t kLongestEventText = 240;

std::map<std::string_view, std::string_view> devices_by_alias(const std::vector<Device>& devices,
                                                              const DevicesByFunction& functions) {
  std::map<std::string_view, std::string_view> aliases(functions.begin(), functions.end());
  for (const Device& device : devices) {
    aliases.emplace(device.name, device.name);
    for (const Port& port : device.ports) {
      if (!port.netdev) continue;
      aliases.emplace(port.netdev->name, device.name);
      for (const BondMember& member : port.netdev->bond_members) aliases.emplace(member.name, device.name);
    }
  }
  return aliases;
}

/// "mlx5_0:create_qp:3110:" names mlx5_0, and "0000:1a:00.0:" its function.
std::string_view device_named_in(std::string_view text, const std::map<std::string_view, std::string_view>& aliases) {
  for (const std::string_view word : words(text)) {
    for (const std::string_view alias :
         {word.substr(0, word.find_last_not_of(":,") + 1), word.substr(0, word.find(':'))}) {
      if (const auto found = aliases.find(alias); found != aliases.end()) return found->second;
    }
  }
  return {};
}

/// Failed commands, timeouts and corrected PCIe errors come in floods, and must not push out the event that began them.
void keep(KernelEvent event, std::deque<KernelEvent>& events) {
  const KernelMessage* message = find_kernel_message(event.text);
  const bool floods = event.kind == KernelEventKind::CommandFailed ||
                      (message != nullptr && (message->event == AdapterEvent::CommandTimeout ||
                                              message->event == AdapterEvent::PcieCorrected));
  const auto alike = [&, kind = event.kind](const KernelEvent& e) {
    return e.kind == kind && (kind == KernelEventKind::CommandFailed || find_kernel_message(e.text) == message);
  };
  events.push_back(std::move(event));
  if (floods && std::ranges::count_if(events, alike) > kMaxOfOneFlood)
    events.erase(std::ranges::find_if(events, alike));
  if (events.size() > kMaxEventsKept) events.pop_front();
}

std::optional<KernelLine> parse_kernel_line(std::string_view record, WallTime booted_at) {
  constexpr std::uint64_t kLongestUptimeMicroseconds = std::uint64_t{1} << 50;
  record = record.substr(0, record.find('\n'));
  const std::size_t text_start = record.find(';');
  const auto header = split(record.substr(0, text_start), ',');
  const auto microseconds = header.size() > 2 ? parse_unsigned(header[2]) : std::nullopt;
  if (text_start == std::string_view::npos || !microseconds || *microseconds > kLongestUptimeMicroseconds)
    return std::nullopt;
  return KernelLine{booted_at + std::chrono::microseconds(*microseconds), std::string(record.substr(text_start + 1))};
}

UniqueFd open_kernel_log() { return UniqueFd(::open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC)); }

void for_each_new_record(const UniqueFd& log, const std::function<void(std::string_view, WallTime booted_at)>& take) {
  constexpr int kMaxRecordsAtOnce = 200'000;  // A flood must not block the sample.
  const WallTime booted_at = wall_now() - mono_now().time_since_epoch();
  std::array<char, 8192> record;
  for (int i = 0; i < kMaxRecordsAtOnce; ++i) {
    const ssize_t length = ::read(log.get(), record.data(), record.size());
    if (length < 0 && errno == EPIPE) continue;  // Records were overwritten before we read them.
    if (length <= 0) break;
    take({record.data(), static_cast<std::size_t>(length)}, booted_at);
  }
}

/// By how a line begins. The kernel's command line, audit records and what programs log can hold secrets, and may
/// mention RDMA further on.
bool is_of_rdma_driver(std::string_view text) {
  constexpr std::array kBeginnings{"mlx",   "bnxt",  "efa ",     "ionic",          "irdma",    "ice ",
                                   "hns",   "erdma", "hfi1",     "infiniband",     "ib_",      "rdma_",
                                   "rdma ", "RDMA",  "pcieport", "nvidia-peermem", "NVRM: Xid"};
  return std::ranges::any_of(kBeginnings, [&](const char* beginning) { return text.starts_with(beginning); });
}

}  // namespace

std::optional<KernelEvent> parse_kernel_record(std::string_view record, WallTime booted_at) {
  const std::optional<KernelLine> line = parse_kernel_line(record, booted_at);
  const KernelMessage* message = line ? find_kernel_message(line->text) : nullptr;
  if (message == nullptr) return std::nullopt;
  return KernelEvent{line->at, message->kind, {}, line->text.substr(0, kLongestEventText)};
}

Result<std::vector<KernelLine>> read_rdma_kernel_lines(const std::vector<Device>& devices) {
  constexpr std::size_t kMaxLines = 10'000, kWordsOfSubject = 3;
  const UniqueFd log = open_kernel_log();
  if (!log) return errno_error("cannot read the kernel log", errno);
  DevicesByFunction functions;
  for (const Device& device : devices) {
    if (!device.pci) continue;
    functions[device.pci->address] = device.name;
    for (const PciBridge& bridge : device.pci->bridges) functions[bridge.address] = device.name;
  }
  const auto aliases = devices_by_alias(devices, functions);
  std::deque<KernelLine> lines;
  for_each_new_record(log, [&](std::string_view record, WallTime booted_at) {
    std::optional<KernelLine> line = parse_kernel_line(record, booted_at);
    if (!line) return;
    const std::vector<std::string_view> all = words(line->text);
    const bool is_ours =
        std::any_of(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), kWordsOfSubject)),
                    [&](std::string_view word) { return !device_named_in(word, aliases).empty(); });
    if (is_ours || is_of_rdma_driver(line->text)) lines.push_back(*std::move(line));
    if (lines.size() > kMaxLines) lines.pop_front();
  });
  return std::vector<KernelLine>(lines.begin(), lines.end());
}

std::vector<KernelEvent> events_of_devices(const std::deque<KernelEvent>& events, const std::vector<Device>& devices,
                                           const DevicesByFunction& functions) {
  std::vector<KernelEvent> found;
  if (events.empty()) return found;
  const auto aliases = devices_by_alias(devices, functions);
  for (auto event = events.rbegin(); event != events.rend() && found.size() < kMaxEventsShown; ++event) {
    const std::string_view device = device_named_in(event->text, aliases);
    if (!device.empty()) found.push_back({event->at, event->kind, std::string(device), event->text});
  }
  std::reverse(found.begin(), found.end());
  return found;
}

std::optional<std::deque<KernelEvent>> KernelLog::read() {
  if (!log_) log_ = open_kernel_log();
  if (!log_) return std::nullopt;
  for_each_new_record(log_, [&](std::string_view record, WallTime booted_at) {
    if (auto event = parse_kernel_record(record, booted_at)) keep(std::move(*event), events_);
  });
  return events_;
}

}  // namespace rdmatop::collector
