#pragma once

#include <string>
#include <string_view>

#include "core/address_book.hpp"
#include "core/result.hpp"

namespace rdmatop::triage {

/// Lines of `ADDRESS HOST [ALIAS...]` as in /etc/hosts, where an address may be a GID and an alias "device=mlx5_3".
Status add_hosts_file(std::string_view text, AddressBook& book);
Status read_hosts_file(const std::string& path, AddressBook& book);

}  // namespace rdmatop::triage
