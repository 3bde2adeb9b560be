#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/time.hpp"

namespace rdmatop {

/// A child process, in a process group of its own so that Ctrl-C does not interrupt it. The destructor kills the group
/// if the child is still running.
class Subprocess {
 public:
  /// `arguments[0]` is a path. The child's descriptors are `fds` in order, and no others; -1 stands for /dev/null.
  static Result<std::unique_ptr<Subprocess>> start(std::vector<std::string> arguments, const std::vector<int>& fds);

  Subprocess(pid_t pid, std::string command) : pid_(pid), command_(std::move(command)) {}
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  /// The exit status, or 128 plus the signal that killed it. Nothing if it still runs after `timeout`.
  std::optional<int> wait(Duration timeout = {});

 private:
  pid_t pid_;
  std::string command_;
  MonoTime started_ = mono_now();
  std::optional<int> status_;
};

struct ProgramOutput {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a Subprocess with no input. Fails with ETIMEDOUT after `timeout`, and with EFBIG after 1 MiB of output.
Result<ProgramOutput> run_program(const std::vector<std::string>& arguments, Duration timeout);

/// Looks only in the absolute folders of PATH: what it finds is run as root.
std::optional<std::string> find_on_path(const std::string& name);

}  // namespace rdmatop
