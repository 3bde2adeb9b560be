#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rdmatop {

/// The first `most` names of a list in Slurm's form, "login1,node[008-011,020]".
std::vector<std::string> expand_host_list(std::string_view list, std::size_t most);
/// The names in that form, in natural order and each once.
std::string compress_host_list(std::vector<std::string> hosts);

}  // namespace rdmatop
