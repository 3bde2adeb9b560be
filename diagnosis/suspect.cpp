#include "diagnosis/suspect.hpp"

#include <fmt/format.h>

#include "core/address_book.hpp"

namespace rdmatop {

std::string suspect_name(const Suspect& suspect) {
  if (!suspect.switch_name.empty()) return suspect.switch_name;
  if (suspect.host.empty() && suspect.lid) return fmt::format("the port with LID {}", *suspect.lid);
  std::string place = host_and_device(suspect.host, suspect.device);
  if (!suspect.rank) return place.empty() ? "an unnamed host" : place;
  return fmt::format("rank {}{}{}", *suspect.rank, place.empty() ? "" : " on ", place);
}

}  // namespace rdmatop
