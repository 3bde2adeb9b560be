#pragma once

#include <string>
#include <vector>

namespace rdmatop::diagnosis {

struct TestedPath {
  std::string from, to;  ///< Ports; the same one in loopback.
  bool same_rail = true;
  bool failed = false;
};

/// What the pattern of failed paths points to: a port, a rail, or a fabric that blocks traffic across rails.
std::vector<std::string> draw_conclusions(const std::vector<TestedPath>& paths);

}  // namespace rdmatop::diagnosis
