#include "probes/verbs/owners.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <span>
#include <utility>

#include "core/text.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop::probes {
namespace {

/// On its first call libibverbs prints warnings, about a low memlock limit for one, that would tear the live view.
/// glibc's `stderr` is a variable, so they can be turned away without touching descriptor 2, which others write to.
void start_libibverbs_quietly() {
  std::FILE* nowhere = std::fopen("/dev/null", "we");
  std::FILE* usual = nowhere != nullptr ? std::exchange(stderr, nowhere) : stderr;
  if (ibv_device** list = ibv_get_device_list(nullptr)) ibv_free_device_list(list);
  stderr = usual;
  if (nowhere != nullptr) std::fclose(nowhere);
}

/// Where the device's file may not be opened, libibverbs tries another path, and reports that one's ENOENT.
int real_open_error(const ibv_device& device, int reported) {
  if (reported != ENOENT) return reported;
  const UniqueFd file(::open((std::string("/dev/infiniband/") + device.dev_name).c_str(), O_RDWR | O_CLOEXEC));
  return !file && (errno == EACCES || errno == EPERM) ? errno : reported;
}

class DeviceList {
 public:
  DeviceList() {
    static std::once_flag started;
    std::call_once(started, start_libibverbs_quietly);
    list_.reset(ibv_get_device_list(&count_));
  }

  std::span<ibv_device*> devices() const { return {list_.get(), list_ ? static_cast<std::size_t>(count_) : 0}; }

 private:
  std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list_{nullptr, ibv_free_device_list};
  int count_ = 0;
};

}  // namespace

std::vector<std::string> verbs_device_names() {
  const DeviceList list;
  std::vector<std::string> found;
  for (ibv_device* device : list.devices()) found.emplace_back(ibv_get_device_name(device));
  std::sort(found.begin(), found.end(), natural_less);
  return found;
}

Result<Owned<ibv_context>> open_device(const std::string& name) {
  const DeviceList list;
  for (ibv_device* device : list.devices()) {
    if (name != ibv_get_device_name(device)) continue;
    Owned<ibv_context> context(ibv_open_device(device));
    if (!context) return errno_error("ibv_open_device", real_open_error(*device, errno));
    return context;
  }
  return Error{"libibverbs does not list " + name,
               "it needs /dev/infiniband, the ib_uverbs module and the device's provider (ibverbs-providers)", ENODEV};
}

}  // namespace rdmatop::probes
