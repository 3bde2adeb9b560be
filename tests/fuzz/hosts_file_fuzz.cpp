#include <cstdint>
#include <tuple>

#include "core/address_book.hpp"
#include "triage/hosts_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rdmatop::AddressBook book;
  std::ignore = rdmatop::triage::add_hosts_file({reinterpret_cast<const char*>(data), size}, book);
  return 0;
}
