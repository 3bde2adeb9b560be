#pragma once

#include <functional>
#include <string>

#include "core/cable.hpp"
#include "core/result.hpp"

namespace rdmatop::collector {

/// Gives `length` bytes at `offset` of a page. No read crosses byte 128, and page 0 stands for the lower half.
using ModuleMemory = std::function<Result<std::string>(unsigned page, unsigned offset, unsigned length)>;

/// A CMIS or SFF-8636 module; of an SFP, only what it is. It never reads the latched flags, which a read would clear
/// for every other monitor. A page that cannot be read costs only its own values.
Result<Module> decode_module(const ModuleMemory& memory);

}  // namespace rdmatop::collector
