#pragma once

#include <cerrno>
#include <string_view>

#include "core/result.hpp"
#include "core/time.hpp"

/// The log that -v turns on: two lines on stderr for each call to the system. The first shows a call that hangs.
namespace rdmatop {

void set_logging(bool on);
bool is_logging();
/// One line with the time and the thread, made printable. Keeps errno.
void log_call(std::string_view verb, std::string_view subject, std::string_view outcome, Duration took = {});

/// Runs `call` and returns its result: a Result, or anything else that is false on failure, with errno set.
template <class Call>
auto logged(std::string_view verb, std::string_view subject, Call call) {
  if (!is_logging()) return call();
  log_call(verb, subject, "started");
  const MonoTime started = mono_now();
  auto result = call();
  const Duration took = mono_now() - started;
  if (result) {
    log_call(verb, subject, "ok", took);
  } else if constexpr (requires { result.error().errno_value; }) {
    const Error& error = result.error();
    log_call(verb, subject, error.errno_value != 0 ? errno_name(error.errno_value) : error.message, took);
  } else {
    log_call(verb, subject, errno_name(errno), took);
  }
  return result;
}

}  // namespace rdmatop
