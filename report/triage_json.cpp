#include "core/result.hpp"
#include "core/units.hpp"
#include "report/causes_json.hpp"
#include "report/json.hpp"
#include "report/triage.hpp"

namespace rdmatop::report {
namespace {

Json moment_json(const std::optional<WallTime>& time) { return time ? Json(format_iso_time(*time)) : Json(); }

Json suspect_json(const Suspect& suspect) {
  return {{"host", or_null(suspect.host)},
          {"device", or_null(suspect.device)},
          {"why", suspect.why},
          {"grounds", name_of(suspect.reason)},
          {"lid", or_null(suspect.lid)},
          {"rank", or_null(suspect.rank)},
          {"switch", or_null(suspect.switch_name)},
          {"far_end", or_null(suspect.far_end)},
          {"hosts_on_switch", suspect.on_switch},
          {"confidence", name_of(suspect.confidence)}};
}

Json run_json(const RunOutline& run) {
  return {{"number", run.number},          {"job", or_null(run.job)},
          {"judged", run.judged},          {"ended_by", name_of(run.ended_by)},
          {"class", name_of(run.failure)}, {"time", moment_json(run.ended_at)},
          {"summary", run.summary},        {"file", run.start.file},
          {"line", run.start.line}};
}

Json timeline_entry_json(const TimelineEntry& entry) {
  return {{"time", moment_json(entry.at)}, {"who", or_null(entry.who)}, {"what", entry.what},
          {"lines", entry.lines},          {"file", entry.first.file},  {"line", entry.first.line}};
}

Json check_json(const HostCheck& each) {
  return {{"source", name_of(each.source)},
          {"host", or_null(each.host)},
          {"bearing", name_of(each.result)},
          {"summary", each.summary},
          {"observations", each.observations}};
}

Json log_input_json(const LogInput& input) {
  return {{"path", input.path},
          {"state", name_of(input.state)},
          {"problem", or_null(input.problem)},
          {"bytes", input.bytes},
          {"lines", input.lines}};
}

Json first_error_json(const Verdict& verdict) {
  if (!verdict.first_error) return {};
  return {{"file", verdict.first_error->file},
          {"line", verdict.first_error->line},
          {"time", moment_json(verdict.failed_at)},
          {"text", or_null(verdict.first_error_text)}};
}

Json onset_json(const std::optional<Onset>& onset) {
  if (!onset) return {};
  return {{"min_seconds_before", to_seconds(onset->at_least)},
          {"max_seconds_before", to_seconds(onset->at_most)},
          {"basis", onset->basis}};
}

}  // namespace

std::string triage_json(const Verdict& verdict) {
  Json folded = Json::object();
  for (const FoldedLines& each : verdict.folded) folded[each.id] = each.count;
  Json causes = causes_json(verdict.causes);
  for (Json& cause : causes) {
    for (const char* key : {"action", "test"}) cause[key] = verdict.in_own_terms(cause[key].get<std::string>());
  }
  Json document = json_document();
  document["verdict"] = {
      {"class", name_of(verdict.failure)},
      {"severity", name_of(verdict.severity)},
      {"job_failed", verdict.job_failed},
      {"ended_by", name_of(verdict.ended_by)},
      {"summary", verdict.summary},
      {"stack", verdict.stack != nullptr ? Json(verdict.stack->id) : Json()},
      {"status", or_null(verdict.status)},
      {"vendor_err", or_null(verdict.vendor_error)},
      {"errno", verdict.errno_value ? Json(errno_name(*verdict.errno_value)) : Json()},
      {"hosts", verdict.hosts},
      {"peers", verdict.peers},
      {"devices", verdict.devices},
      {"suspects", json_array(verdict.suspects, suspect_json)},
      {"causes", causes},
      {"first_error", first_error_json(verdict)},
      {"phase", name_of(verdict.phase)},
      {"onset", onset_json(verdict.onset)},
      {"timeline", json_array(verdict.timeline, timeline_entry_json)},
      {"folded", folded},
      {"explanation", verdict.explanation},
      {"notes", verdict.notes},
      {"evidence", json_array(verdict.evidence, check_json)},
      {"next", verdict.next},
      {"runs", json_array(verdict.runs, run_json)},
  };
  document["inputs"] = json_array(verdict.inputs, log_input_json);
  return json_line(document);
}

std::string explain_json(const std::vector<Explanation>& explanations) {
  Json document = json_document();
  document["explanations"] = json_array(explanations, [](const Explanation& each) -> Json {
    return {{"kind", each.kind},
            {"name", each.name},
            {"title", each.title},
            {"meaning", each.meaning},
            {"advice", or_null(each.advice)},
            {"details", each.details}};
  });
  return json_line(document);
}

}  // namespace rdmatop::report
