#include "os/subprocess.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/files.hpp"
#include "os/log.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kMaxProgramOutput = std::size_t{1} << 20;
constexpr Duration kSignalTimeout = 1s;
constexpr int kExitPollMs = 10;

struct OutputPipe {
  UniqueFd reader, writer;
};

Result<OutputPipe> make_output_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return errno_error("pipe", errno);
  return OutputPipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

/// Adds what is waiting to `text`, and closes the pipe at its end.
void take_output(UniqueFd& pipe, std::string& text) {
  std::array<char, 16384> buffer{};
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EINTR)) pipe.reset();
}

}  // namespace

Result<std::unique_ptr<Subprocess>> Subprocess::start(std::vector<std::string> arguments, const std::vector<int>& fds) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  for (int number = 0; std::cmp_less(number, fds.size()); ++number) {
    if (fds[number] >= 0) ::posix_spawn_file_actions_adddup2(&files, fds[number], number);
    if (fds[number] < 0) ::posix_spawn_file_actions_addopen(&files, number, "/dev/null", O_RDWR, 0);
  }
  // A verbs context or a client's socket must not stay open in a child that hangs.
  for (const std::string& name : list_directory("/proc/self/fd").value_or({})) {
    const std::uint64_t number = parse_unsigned(name).value_or(0);
    if (number >= fds.size()) ::posix_spawn_file_actions_addclose(&files, static_cast<int>(number));
  }
  sigset_t none, all;
  ::sigemptyset(&none);
  ::sigfillset(&all);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const std::string command = join(arguments, " ");
  if (is_logging()) log_call("run", command, "started");
  const int failure = ::posix_spawn(&pid, argv[0], &files, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return errno_error(fmt::format("cannot run {}", arguments[0]), failure);
  return std::make_unique<Subprocess>(pid, command);
}

Subprocess::~Subprocess() {
  // SIGTERM first: after SIGKILL, a register tool would leave the NIC's configuration semaphore locked.
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (!wait()) ::kill(-pid_, signal);
    if (wait(kSignalTimeout)) return;
  }
  // It is stuck in the kernel, on a device that does not answer.
  std::thread([pid = pid_] { ::waitpid(pid, nullptr, 0); }).detach();
}

std::optional<int> Subprocess::wait(Duration timeout) {
  for (const MonoTime end = mono_now() + timeout; !status_; std::this_thread::sleep_for(1ms)) {
    int raw = 0;
    // If SIGCHLD is ignored the status is lost (ECHILD), and reads as 0.
    if (::waitpid(pid_, &raw, WNOHANG) != 0) {
      status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
      if (is_logging()) log_call("run", command_, fmt::format("exit {}", *status_), mono_now() - started_);
    }
    if (status_ || mono_now() >= end) break;
  }
  return status_;
}

Result<ProgramOutput> run_program(const std::vector<std::string>& arguments, Duration timeout) {
  const MonoTime started = mono_now();
  OutputPipe out = TRY(make_output_pipe());
  OutputPipe err = TRY(make_output_pipe());
  const auto child = TRY(Subprocess::start(arguments, {-1, out.writer.get(), err.writer.get()}));
  out.writer.reset();
  err.writer.reset();

  ProgramOutput output;
  while (mono_now() - started < timeout) {
    // Wait for its exit, not for the pipes to close: a process that it started may keep them open.
    const std::optional<int> status = child->wait();
    std::array<pollfd, 2> pipes{{{out.reader.get(), POLLIN, 0}, {err.reader.get(), POLLIN, 0}}};
    if (::poll(pipes.data(), pipes.size(), status ? 0 : kExitPollMs) == 0 && status) {
      output.status = *status;
      return output;
    }
    if (pipes[0].revents != 0) take_output(out.reader, output.out);
    if (pipes[1].revents != 0) take_output(err.reader, output.err);
    if (output.out.size() + output.err.size() > kMaxProgramOutput) {
      return Error{fmt::format("{} printed more than {}", arguments[0], format_bytes(kMaxProgramOutput)), "", EFBIG};
    }
  }
  return Error{fmt::format("{} timed out after {}", arguments[0], format_duration(timeout)), "", ETIMEDOUT};
}

std::optional<std::string> find_on_path(const std::string& name) {
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    struct stat file{};
    if (folder.starts_with('/') && ::stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
        ::access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

}  // namespace rdmatop
