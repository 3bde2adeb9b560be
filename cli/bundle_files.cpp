#include "cli/bundle_files.hpp"

#include <fmt/format.h>

#include "cli/version.hpp"
#include "collector/host/kernel_log.hpp"
#include "collector/sysfs/values.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "os/files.hpp"
#include "probes/verbs/library.hpp"
#include "report/doctor.hpp"

namespace rdmatop::cli {
namespace {

void add_software_versions(const std::string& sysfs_root, std::vector<std::string>& lines) {
  const std::string release = read_file("/etc/os-release").value_or("");
  lines.push_back(fmt::format("system: {}", collector::uevent_value(release, "PRETTY_NAME")));
  std::erase(lines.back(), '"');
  lines.push_back(fmt::format("verbs library: {}", base_name(probes::verbs_library_path().value_or("none"))));
  // Modules that come with the kernel have no version of their own.
  for (const char* module : {"ib_core", "mlx5_core", "mlx5_ib", "mlx4_core", "bnxt_en", "bnxt_re", "efa", "ionic",
                             "irdma", "ice", "nvidia", "nvidia_peermem", "amdgpu"}) {
    const std::string folder = fmt::format("{}/module/{}", sysfs_root, module);
    if (path_exists(folder))
      lines.push_back(
          fmt::format("module {}: {}", module, read_attribute(folder + "/version").value_or("the kernel's own")));
  }
}

std::string printable_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text;
}

}  // namespace

std::string bundle_versions(const Snapshot& snapshot, const std::optional<std::string>& sysfs_root) {
  std::vector<std::string> lines{version_line(), "host: " + snapshot.host.name,
                                 "Linux: " + snapshot.host.kernel_release};
  if (sysfs_root) add_software_versions(*sysfs_root, lines);
  for (const Device& device : snapshot.devices) {
    lines.push_back(fmt::format("{}: {}{}{}", device.name, report::describe_model(device),
                                device.pci ? ", PCI " + device.pci->address : "",
                                device.node_guid.empty() ? "" : ", GUID " + device.node_guid));
  }
  return printable_lines(lines);
}

std::string bundle_kernel_log(const analysis::Review& review, bool of_this_host) {
  const Snapshot& snapshot = *review.latest->snapshot;
  const bool wanted = of_this_host && !snapshot.host.disabled_readers.contains(Reader::KernelLog);
  const auto own = wanted ? collector::read_rdma_kernel_lines(snapshot.devices) : Error{"the kernel log was not read"};
  std::vector<std::string> lines;
  if (!own) lines.push_back(fmt::format("# {}; these are the lines that the samples hold", own.error().message));
  // A history also has lines from before a reboot, and those that the kernel has since dropped.
  for (const KernelEvent& event : review.kernel_events) {
    if (!own || own->empty() || event.at < own->front().at - 1s)
      lines.push_back(format_iso_time(event.at) + " " + event.text);
  }
  for (std::size_t i = 0; own && i < own->size(); ++i)
    lines.push_back(format_iso_time((*own)[i].at) + " " + (*own)[i].text);
  return printable_lines(lines);
}

}  // namespace rdmatop::cli
