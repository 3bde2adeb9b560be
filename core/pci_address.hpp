#pragma once

#include <string_view>

namespace rdmatop {

/// "0000:1a:00.0"
bool is_pci_address(std::string_view text);

}  // namespace rdmatop
