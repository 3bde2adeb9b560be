#pragma once

#include <optional>

#include "triage/shapes/pattern.hpp"
#include "triage/shapes/shape_table.hpp"

namespace rdmatop::triage {

/// How its library ranked a message.
enum class LogLevel { Unknown, Problem, Chatter };

/// The Facts in a message's fields. Nothing where they turn out not to make such a message.
std::optional<Facts> facts_of(const Shape& shape, const Fields& before, const Fields& after, LogLevel level);

}  // namespace rdmatop::triage
