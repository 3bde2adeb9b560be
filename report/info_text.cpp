#include <fmt/format.h>

#include "core/text.hpp"
#include "report/info_report.hpp"
#include "report/snapshot_report.hpp"
#include "report/text_table.hpp"

namespace rdmatop::report {

std::string info_text(const InfoReport& info, const TextStyle& style) {
  const Host& host = info.snapshot->host;
  std::vector<std::string> namespaces, devices;
  for (const auto& [kind, of_host] : info.in_host_namespace) {
    namespaces.push_back(fmt::format("{} {}", kind, !of_host ? "unknown" : *of_host ? "host" : "separate"));
  }
  for (const Device& device : info.snapshot->devices) devices.push_back(device.name);
  std::string text = style.wrap("Version       ", fmt::format("{} (commit {})", info.version, info.commit)) +
                     style.wrap("Host          ", fmt::format("{}, Linux {}", host.name, host.kernel_release)) +
                     style.wrap("User          ", fmt::format("uid {}", info.uid)) +
                     style.wrap("Capabilities  ",
                                info.capabilities.empty() ? "none that rdmatop uses" : join(info.capabilities, " ")) +
                     style.wrap("Namespaces    ", join(namespaces, ", ")) +
                     style.wrap("Devices       ",
                                host.absence ? host.absence->reason + "; " + host.absence->hint : join(devices, " "));

  TextTable table({{"READER"}, {"STATE"}, {"GIVES"}});
  std::string needs;
  for (const ReaderAccess& reader : info.readers) {
    const bool failed = reader.state == Access::Unavailable || reader.state == Access::Partly;
    const Tone tone = reader.state == Access::Works ? Tone::Good : failed ? Tone::Warning : Tone::Dim;
    table.add(
        {std::string(reader.name) + (reader.can_disable ? "" : " *"), {name_of(reader.state), tone}, reader.gives});
    if (failed) needs += style.wrap(fmt::format("{} needs ", reader.name), fmt::format("{}.", reader.needs));
  }
  return text + '\n' + table.render(style) + "\n" + needs + unread_text(*info.snapshot, style) +
         "not_tried: there is nothing for it to read now. --disable takes the names without a *.\n";
}

}  // namespace rdmatop::report
