#include "core/pci_address.hpp"

#include "core/text.hpp"

namespace rdmatop {

bool is_pci_address(std::string_view text) {
  const auto parts = split(text, ':');
  return parts.size() == 3 && parts[0].size() >= 4 && parse_hex(parts[0]) && parts[1].size() == 2 &&
         parse_hex(parts[1]) && parts[2].size() == 4 && parts[2][2] == '.' && parse_hex(parts[2].substr(0, 2)) &&
         parse_hex(parts[2].substr(3));
}

}  // namespace rdmatop
