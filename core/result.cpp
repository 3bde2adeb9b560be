#include "core/result.hpp"

#include <fmt/format.h>

#include <system_error>

namespace rdmatop {

Error Error::with_hint(std::string text) const { return {message, std::move(text), errno_value}; }

Error Error::within(std::string_view context) const {
  return {fmt::format("{}: {}", context, message), hint, errno_value};
}

std::string errno_text(int errno_value) { return std::generic_category().message(errno_value); }

Error errno_error(std::string_view what, int errno_value) {
  return {.message = fmt::format("{}: {}", what, errno_text(errno_value)), .errno_value = errno_value};
}

}  // namespace rdmatop
