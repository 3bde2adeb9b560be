#include "probes/endpoint/xrc_receiver.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "probes/endpoint/local_endpoint.hpp"
#include "probes/endpoint/poll_timer.hpp"
#include "probes/protocol/remote_endpoint.hpp"

namespace rdmatop::probes {
namespace {

constexpr int kControlFd = STDIN_FILENO;
constexpr int kXrcdFd = 3;
constexpr Duration kTimeToExit = 2s;

class ReceiverProcess final : public Endpoint {
 public:
  ReceiverProcess(pid_t pid, UniqueFd socket, Duration timeout)
      : pid_(pid), remote_(std::in_place, Channel(std::move(socket), {}), 2 * timeout) {}
  ReceiverProcess(const ReceiverProcess&) = delete;
  ReceiverProcess& operator=(const ReceiverProcess&) = delete;

  ~ReceiverProcess() override {
    remote_.reset();
    for (PollTimer timer(kTimeToExit, {}); timer.keep_waiting();) {
      if (::waitpid(pid_, nullptr, WNOHANG) != 0) return;
    }
    ::kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

  Reply call(const Envelope& envelope) override {
    Reply reply = remote_->call(envelope);
    if (const auto* fault = std::get_if<Fault>(&reply); fault != nullptr && fault->failure == ProbeFailure::PeerLost) {
      return Fault{ProbeFailure::CallFailed, "XRC receiving process",
                   "an XRC receiving process died or stopped answering"};
    }
    return reply;
  }

 private:
  pid_t pid_;
  std::optional<RemoteEndpoint> remote_;
};

Checked<pid_t> spawn_receiver(int control, int xrcd_file) {
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, control, kControlFd);
  ::posix_spawn_file_actions_adddup2(&files, xrcd_file, kXrcdFd);
  // In a group of its own it is spared Ctrl-C, and is taken down in order by its parent.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::array<const char*, 4> arguments{"rdmatop", "probe", kXrcReceiverCommand, nullptr};
  pid_t pid = 0;
  const int failed =
      ::posix_spawn(&pid, "/proc/self/exe", &files, &attributes, const_cast<char* const*>(arguments.data()), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  TRY(called("starting an XRC receiving process", failed));
  return pid;
}

}  // namespace

Checked<std::unique_ptr<Endpoint>> start_xrc_receiver(int xrcd_file, Duration timeout) {
  std::array<int, 2> pair{};
  TRY(called("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data())));
  UniqueFd ours(pair[0]);
  const UniqueFd theirs(pair[1]);
  const pid_t pid = TRY(spawn_receiver(theirs.get(), xrcd_file));
  return std::unique_ptr<Endpoint>(std::make_unique<ReceiverProcess>(pid, std::move(ours), timeout));
}

Status run_xrc_receiver() {
  struct stat control{}, file{};
  if (::fstat(kControlFd, &control) != 0 || !S_ISSOCK(control.st_mode) || ::fstat(kXrcdFd, &file) != 0) {
    return Error{"only the XRC check starts this command", "run 'rdmatop probe --transport xrc'"};
  }
  ::prctl(PR_SET_NAME, "rdmatop");
  LocalEndpoint endpoint({.inherited_xrcd_file = kXrcdFd});
  Channel channel(UniqueFd(kControlFd), {});
  while (endpoint.serve_request(channel, 1h)) continue;
  return {};
}

}  // namespace rdmatop::probes
