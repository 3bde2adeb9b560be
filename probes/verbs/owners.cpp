#include "probes/verbs/owners.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "core/text.hpp"
#include "os/unique_fd.hpp"
#include "probes/verbs/library.hpp"

namespace rdmatop::probes {
namespace {

/// Where the device's file may not be opened, libibverbs tries another path, and reports that one's ENOENT.
int real_open_error(const ibv_device& device, int reported) {
  if (reported != ENOENT) return reported;
  const UniqueFd file(::open((std::string("/dev/infiniband/") + device.dev_name).c_str(), O_RDWR | O_CLOEXEC));
  return !file && (errno == EACCES || errno == EPERM) ? errno : reported;
}

using DeviceList = std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)>;

}  // namespace

// glibc's `stderr` is a variable, so this leaves descriptor 2, where rdmatop's own messages go, as it is.
void silence_verbs_warnings() {
  if (std::FILE* nowhere = std::fopen("/dev/null", "we")) stderr = nowhere;
}

std::vector<std::string> verbs_device_names() {
  int count = 0;
  const DeviceList list(ibv_get_device_list(&count), ibv_free_device_list);
  std::vector<std::string> found;
  for (ibv_device* device : std::span(list.get(), count)) found.emplace_back(ibv_get_device_name(device));
  std::sort(found.begin(), found.end(), natural_less);
  return found;
}

Result<Owned<ibv_context>> open_device(const std::string& name) {
  TRY(load_verbs_library());
  int count = 0;
  const DeviceList list(ibv_get_device_list(&count), ibv_free_device_list);
  for (ibv_device* device : std::span(list.get(), count)) {
    if (name != ibv_get_device_name(device)) continue;
    Owned<ibv_context> context(ibv_open_device(device));
    if (!context) return errno_error("ibv_open_device", real_open_error(*device, errno));
    return context;
  }
  return Error{"libibverbs does not list " + name,
               "it needs /dev/infiniband, the ib_uverbs module and the device's provider (ibverbs-providers)", ENODEV};
}

Gid query_gid(ibv_context* context, int port, int index) {
  ibv_gid raw{};
  return ibv_query_gid(context, port, index, &raw) == 0 ? Gid{std::to_array(raw.raw)} : Gid{};
}

}  // namespace rdmatop::probes
