#pragma once

#include <cstdint>
#include <string_view>

#include "core/time.hpp"

/// Standard error, which can block for ever: on a pipe that nobody reads, or a terminal stopped with Ctrl-S.
namespace rdmatop {

/// In one piece, so that the lines of threads do not mix.
void write_stderr(std::string_view text);

/// From now on write_stderr() never waits. What does not fit its queue is dropped, and counted.
void queue_stderr();
std::uint64_t dropped_stderr_lines();
/// Waits until the queue is written, but no longer than this.
void flush_stderr(Duration timeout);

}  // namespace rdmatop
