#include <cstdint>
#include <tuple>

#include "triage/reasoning/address_book.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rdmatop::triage::AddressBook book;
  std::ignore = rdmatop::triage::add_hosts_file({reinterpret_cast<const char*>(data), size}, book);
  return 0;
}
