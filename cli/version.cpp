#include "cli/version.hpp"

namespace rdmatop::cli {

std::string version() { return RDMATOP_VERSION; }
std::string commit() { return RDMATOP_COMMIT; }
std::string version_line() { return "rdmatop " + version() + " (commit " + commit() + ")"; }

}  // namespace rdmatop::cli
