#pragma once

#include <string>

namespace rdmatop::cli {

std::string version();
std::string commit();
/// "rdmatop 0.2.0 (commit 0123456789ab)"
std::string version_line();

}  // namespace rdmatop::cli
