#pragma once

#include <span>
#include <string_view>

#include "triage/messages/record.hpp"

namespace rdmatop::triage {

/// One kind of message. A pattern is tried wherever its keyword stands, whatever printed it and in whichever version.
struct MessagePattern {
  std::string_view keywords;  ///< Literal text of nine bytes or more; "|" parts alternatives.
  Role role;
  std::string_view subject;                      ///< A few words for what it tells.
  std::string_view after;                        ///< A Pattern that must match what follows the keyword.
  FailureClass failure = FailureClass::NotRdma;  ///< Where no status decides it.
  std::string_view before;  ///< A Pattern for the text that ends at the keyword; it need not match.
  int extra_lines = 0;      ///< The message goes on for so many lines.
};

/// Of the patterns with one keyword, the first that matches is taken.
std::span<const MessagePattern> message_table();

}  // namespace rdmatop::triage
