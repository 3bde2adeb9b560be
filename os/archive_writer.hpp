#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/time.hpp"

namespace rdmatop {

struct ArchivedFile {
  std::string name;
  std::string_view content;
};

/// Writes a whole .tar.gz to `fd`.
Status write_tar_gz(int fd, const std::vector<ArchivedFile>& files, WallTime modified);

}  // namespace rdmatop
