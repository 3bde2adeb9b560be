#include "catalog/explain.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/triage.hpp"

namespace rdmatop::cli {
namespace {

struct ExplainOptions {
  std::vector<std::string> words;
};

Result<Outcome> run_explain(const CommonOptions& common, const ExplainOptions& options) {
  const std::vector<Explanation> found = TRY(explain(join(options.words, " ")));
  TRY(print(common.json ? report::explain_json(found) : report::explain_text(found, stdout_style())));
  return Outcome::Fine;
}

}  // namespace

Command explain_command() {
  Command command{.name = "explain",
                  .summary = "Say what a status, vendor error, counter, finding or other id means, and what to do",
                  .notes =
                      "Examples:\n"
                      "  rdmatop explain 12                      a completion status; or IBV_WC_RETRY_EXC_ERR\n"
                      "  rdmatop explain 0x81                    a vendor error; or 129\n"
                      "  rdmatop explain local_ack_timeout_err   a counter\n"
                      "  rdmatop explain qp_exhaustion           a finding\n"
                      "  rdmatop explain total_loss              a failure of a probe\n"
                      "  rdmatop explain link_fault              a cause\n"
                      "  rdmatop explain port error              an asynchronous event",
                  .common = {Common::Json}};
  auto& options = command.runs(run_explain);
  command.arguments("WORD", options.words, "A number or a name");
  return command;
}

}  // namespace rdmatop::cli
