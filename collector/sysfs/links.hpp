#pragma once

#include <string>

#include "os/files.hpp"

namespace rdmatop::collector {

/// `path`, or where it points if it is a link that was flattened: zip and some git settings turn the links of a copied
/// tree into small files that hold their targets.
inline std::string through_flattened_link(const std::string& path) {
  const std::string target = read_attribute(path).value_or("");
  return target.starts_with("../") ? std::string(parent_path(path)) + '/' + target : path;
}

}  // namespace rdmatop::collector
