#pragma once

#include <string>

#include "core/result.hpp"

namespace rdmatop::report {

/// "error":{"message":...,"hint":...}, to add to a command's JSON object.
std::string error_member(const Error& error);

}  // namespace rdmatop::report
