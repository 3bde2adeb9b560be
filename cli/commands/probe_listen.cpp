#include "cli/output.hpp"
#include "cli/probe_commands.hpp"
#include "cli/stop_signal.hpp"
#include "cli/verbs_jobs.hpp"
#include "probes/peer/listener.hpp"

namespace rdmatop::cli {
namespace {

struct ListenFlags {
  probes::ListenerOptions listener;
  std::string address;
  std::optional<std::string> token_file;
  NcclFlags nccl;
};

Result<Outcome> run_probe_listen(const CommonOptions& common, const ListenFlags& flags) {
  probes::ListenerOptions options = flags.listener;
  options.address = TRY(probes::parse_address(flags.address, std::nullopt));
  options.token = TRY(read_probe_token(flags.token_file));
  const probes::PathSettings nccl = TRY(flags.nccl.read());
  options.endpoint = {
      .selection = {common.filter, nccl.hca}, .gid_rule = nccl.gid, .stop = StopFlag(catch_stop_signals())};
  options.endpoint.selection.roles = probes::roles_in(*take_brief_snapshot(common.filter));
  options.log = note;
  TRY(probes::run_listener(options));
  return Outcome::Fine;
}

}  // namespace

Command probe_listen_command() {
  Command c{.name = "listen",
            .summary = "Answer probes from other hosts",
            .notes =
                "Only clients that know the token are served, and they can access only a scratch buffer.\n\n"
                "Example:\n"
                "  RDMATOP_PROBE_TOKEN=$secret rdmatop probe listen 192.0.2.17:18520 --sessions 1",
            .common = {Common::Device, Common::Exclude}};
  ListenFlags& o = c.runs(run_probe_listen);
  c.argument("ADDRESS", o.address, "ADDR:PORT to listen on, by TCP; it need not be on the RDMA network");
  c.option("--token-file", "FILE", o.token_file, kTokenFileHelp);
  c.bounded("--sessions", o.listener.sessions, 1, INT32_MAX, "Exit after serving this many probes (default: no limit)");
  c.option("--idle-exit", "DURATION", o.listener.idle_exit, "Exit after this long without a probe");
  o.nccl.add_port_options(c);
  return c;
}

}  // namespace rdmatop::cli
