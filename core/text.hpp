#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdmatop {

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string without_colour_codes(std::string_view text);
/// The text in a field of fixed size, which is filled up with spaces or NULs.
std::string padded_text(std::string_view field);
/// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at white space and drops empty pieces.
std::vector<std::string_view> words(std::string_view text);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string to_lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);

/// The whole of `text` as a decimal number, or as a hexadecimal one after "0x".
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
std::optional<std::uint64_t> parse_hex(std::string_view text);
/// The whole of `text` as a finite number.
std::optional<double> parse_double(std::string_view text);

/// Orders mlx5_2 before mlx5_10.
bool natural_less(std::string_view left, std::string_view right);

/// Text from outside made safe for a terminal: valid UTF-8 in which control characters, bidirectional overrides and
/// stray bytes are spelled out as \xNN.
std::string printable(std::string_view text);
/// One shell word that expands to `text`, for suggested commands. It is also printable.
std::string shell_quote(std::string_view text);

/// The candidate that `typed` is probably a misspelling of.
std::optional<std::string> closest_name(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace rdmatop
