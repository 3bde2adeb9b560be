#include "os/subprocess.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "core/text.hpp"
#include "core/units.hpp"
#include "os/unique_fd.hpp"

namespace rdmatop {
namespace {

constexpr std::size_t kMaxProgramOutput = std::size_t{1} << 20;
constexpr Duration kTimeToObeySignal = 1s;
constexpr int kExitPollMs = 10;

struct OutputPipe {
  UniqueFd reader, writer;
};

Result<OutputPipe> make_output_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return errno_error("pipe", errno);
  return OutputPipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Result<pid_t> spawn_program(std::vector<std::string> arguments, int out, int err) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A verbs context or a client's socket must not live on in a tool that hangs.
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t none, all;
  ::sigemptyset(&none);
  ::sigfillset(&all);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int failure = ::posix_spawn(&pid, argv[0], &files, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return errno_error(fmt::format("cannot run {}", arguments[0]), failure);
  return pid;
}

/// Owns a process and its group: what has not ended by itself is ended on destruction.
class ChildProcess {
 public:
  explicit ChildProcess(pid_t pid) : pid_(pid) {}
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  ~ChildProcess() {
    // SIGTERM first: killed outright, the tool would leave the NIC's configuration semaphore taken.
    for (const int signal : {SIGTERM, SIGKILL}) {
      if (status()) return;
      ::kill(-pid_, signal);
      for (const MonoTime end = mono_now() + kTimeToObeySignal; !status() && mono_now() < end;) {
        ::poll(nullptr, 0, kExitPollMs);
      }
    }
    // Stuck in the kernel, on a device that does not answer.
    if (!status()) std::thread([pid = pid_] { ::waitpid(pid, nullptr, 0); }).detach();
  }

  /// Nothing while it runs.
  std::optional<int> status() {
    int raw = 0;
    // Where SIGCHLD is ignored the status is lost (ECHILD), and only the output can tell.
    if (!status_ && ::waitpid(pid_, &raw, WNOHANG) != 0) {
      status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    }
    return status_;
  }

 private:
  pid_t pid_;
  std::optional<int> status_;
};

/// Adds what is waiting to `text`, and closes the pipe at its end.
void take_output(UniqueFd& pipe, std::string& text) {
  std::array<char, 16384> buffer{};
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EINTR)) pipe.reset();
}

}  // namespace

Result<ProgramOutput> run_program(const std::vector<std::string>& arguments, Duration timeout) {
  const MonoTime started = mono_now();
  OutputPipe out = TRY(make_output_pipe());
  OutputPipe err = TRY(make_output_pipe());
  ChildProcess child(TRY(spawn_program(arguments, out.writer.get(), err.writer.get())));
  out.writer.reset();
  err.writer.reset();

  ProgramOutput output;
  while (mono_now() - started < timeout) {
    // Its exit is the end, not that of the pipes, which something that it started may hold open.
    const std::optional<int> status = child.status();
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
