#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/time.hpp"

namespace rdmatop {

struct ProgramOutput {
  int status = 0;  ///< 128 plus the signal, where one ended it.
  std::string out;
  std::string err;
};

/// Runs `arguments[0]`, which is a path, with no input and no shell. It gets a process group of its own, so that Ctrl-C
/// does not cut it off half-way. Fails with ETIMEDOUT after `timeout`, and with EFBIG after 1 MiB of output.
Result<ProgramOutput> run_program(const std::vector<std::string>& arguments, Duration timeout);

/// Looks only in the absolute folders of PATH: what it finds is run as root.
std::optional<std::string> find_on_path(const std::string& name);

}  // namespace rdmatop
