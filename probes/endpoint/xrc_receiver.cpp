#include "probes/endpoint/xrc_receiver.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>

#include "os/subprocess.hpp"
#include "probes/endpoint/local_endpoint.hpp"
#include "probes/protocol/remote_endpoint.hpp"
#include "probes/verbs/owners.hpp"

namespace rdmatop::probes {
namespace {

constexpr int kControlFd = STDIN_FILENO;
constexpr int kXrcdFd = 3;
/// For the process to start and open the device. It must still time out before a listener's client does.
constexpr Duration kStartTime = 1500ms;
constexpr Duration kExitTimeout = 2s;

class ReceiverProcess final : public Endpoint {
 public:
  ReceiverProcess(std::unique_ptr<Subprocess> process, UniqueFd socket, Duration timeout)
      : process_(std::move(process)),
        remote_(std::in_place, Channel(std::move(socket), {}), 2 * timeout + kStartTime) {}

  /// The process frees its objects and exits when its socket closes.
  ~ReceiverProcess() override {
    remote_.reset();
    process_->wait(kExitTimeout);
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
  std::unique_ptr<Subprocess> process_;
  std::optional<RemoteEndpoint> remote_;
};

}  // namespace

Checked<std::unique_ptr<Endpoint>> start_xrc_receiver(int xrcd_file, Duration timeout) {
  std::array<int, 2> pair{};
  TRY(called("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data())));
  UniqueFd ours(pair[0]);
  const UniqueFd theirs(pair[1]);
  auto process =
      Subprocess::start({"/proc/self/exe", "probe", kXrcReceiverCommand}, {theirs.get(), -1, STDERR_FILENO, xrcd_file});
  if (!process) return call_failed("starting an XRC receiving process", process.error().errno_value);
  return std::unique_ptr<Endpoint>(std::make_unique<ReceiverProcess>(*std::move(process), std::move(ours), timeout));
}

Status run_xrc_receiver() {
  struct stat control{}, file{};
  if (::fstat(kControlFd, &control) != 0 || !S_ISSOCK(control.st_mode) || ::fstat(kXrcdFd, &file) != 0) {
    return Error{"only the XRC check starts this command", "run 'rdmatop probe --transport xrc'"};
  }
  ::prctl(PR_SET_NAME, "rdmatop");
  silence_verbs_warnings();  // The parent has already printed them.
  LocalEndpoint endpoint({.inherited_xrcd_file = kXrcdFd});
  Channel channel(UniqueFd(kControlFd), {});
  while (endpoint.serve_request(channel, 1h)) continue;
  return {};
}

}  // namespace rdmatop::probes
