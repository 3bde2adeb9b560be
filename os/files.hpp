#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "os/unique_fd.hpp"

/// Small files of the sysfs and procfs kind. Errors keep their errno.
namespace rdmatop {

/// "-" is standard input, which /dev/stdin would not open if it is a socket. On failure errno is set.
UniqueFd open_for_reading(const std::string& path);
/// For writing. Fails with EEXIST where there is such a file.
Result<UniqueFd> create_new_file(const std::string& path, int more_flags = 0);

/// Fails with EFBIG past `max_bytes`.
Result<std::string> read_file(const std::string& path, std::size_t max_bytes = std::size_t{1} << 20);
/// A one-value file, trimmed, in a single read: on some drivers each read is a firmware command.
Result<std::string> read_attribute(const std::string& path);
/// A one-value file that holds a decimal or 0x number.
std::optional<std::uint64_t> read_number(const std::string& path);
/// A token or password of up to 4 KiB, trimmed and never empty. "-" is standard input.
Result<std::string> read_secret_file(const std::string& path);
/// Entry names in natural order, without "." and "..".
Result<std::vector<std::string>> list_directory(const std::string& path);
Result<std::string> read_link(const std::string& path);
Result<std::string> real_path(const std::string& path);
bool path_exists(const std::string& path);
std::string_view base_name(std::string_view path);
std::string_view parent_path(std::string_view path);
Status write_all(int fd, std::string_view bytes);

/// `path`, or where it points if it is a link that was flattened: zip and some git settings turn the links of a copied
/// tree into small files that hold their targets.
std::string through_flattened_link(const std::string& path);

}  // namespace rdmatop
