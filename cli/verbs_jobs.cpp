#include "cli/verbs_jobs.hpp"

#include <cstdlib>

#include "core/files.hpp"
#include "core/text.hpp"
#include "probes/device_limits.hpp"
#include "probes/peer/address.hpp"

namespace rdmatop::cli {
namespace {

constexpr std::size_t kLongestToken = 4096;

Result<std::string> token_text(const std::optional<std::string>& token_file) {
  if (token_file) return read_file(*token_file == "-" ? "/dev/stdin" : *token_file, kLongestToken);
  const char* value = std::getenv("RDMATOP_PROBE_TOKEN");
  return std::string(value != nullptr ? value : "");
}

}  // namespace

Result<collector::VerbsFacts> query_verbs(const std::string& device) {
  probes::DeviceLimits limits = TRY(probes::query_device_limits(device));
  return collector::VerbsFacts{std::move(limits.most), std::move(limits.active_mtu_by_port)};
}

Status check_peer_address(const std::string& address) {
  TRY(probes::parse_address(address, probes::kDefaultProbePort));
  return {};
}

std::function<ProbeRun(const ProbeRequest&)> probe_job(DeviceFilter /*filter*/, ProbePeers /*peers*/) {
  return [](const ProbeRequest&) { return ProbeRun{.error = "this build has no probe engine"}; };
}

Result<std::string> read_probe_token(const std::optional<std::string>& token_file) {
  const Result<std::string> text = token_text(token_file);
  if (!text) return text.error().within("cannot read the token");
  std::string token(trim(without_bom(*text)));
  if (!token.empty()) return token;
  return Error{
      token_file ? "the token file " + *token_file + " is empty" : "a probe between hosts needs a shared token",
      "give both ends the same secret, in RDMATOP_PROBE_TOKEN or with --token-file FILE; "
      "'openssl rand -hex 16' makes one"};
}

}  // namespace rdmatop::cli
