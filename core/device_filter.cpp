#include "core/device_filter.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace rdmatop {

bool DeviceFilter::admits(const std::string& device) const {
  const auto matches = [&](const std::string& glob) { return ::fnmatch(glob.c_str(), device.c_str(), 0) == 0; };
  return (include.empty() || std::any_of(include.begin(), include.end(), matches)) &&
         std::none_of(exclude.begin(), exclude.end(), matches);
}

}  // namespace rdmatop
