#pragma once

#include <optional>

#include "triage/messages/message_table.hpp"
#include "triage/messages/pattern.hpp"

namespace rdmatop::triage {

/// How its library ranked a message.
enum class LogLevel { Unknown, Problem, Info };

/// The Facts in a message's fields. Nothing where they turn out not to make such a message.
std::optional<Facts> facts_of(const MessagePattern& pattern, const Fields& before, const Fields& after, LogLevel level);

}  // namespace rdmatop::triage
