#include "report/trace_json.hpp"

#include <fmt/format.h>

#include "catalog/traced_verbs.hpp"
#include "core/units.hpp"
#include "report/trace.hpp"

namespace rdmatop::report {
namespace {

class TraceJson final : public TraceReport {
 public:
  std::string begin(const Snapshot& first) override {
    Json head = json_document();
    head["host"] = first.host.name;
    head["from"] = format_iso_time(first.wall_time);
    return unclosed(head) + ",\"events\":[\n";
  }

  /// The comma comes first, so that a line is complete as soon as its event is known. The space at its end tells it
  /// from the end of the document.
  std::string add(const TraceEvent& event) override {
    if (event.kind == TraceEventKind::EventsLost) lost_ += event.count;
    return (std::exchange(first_, false) ? "" : ",") + unclosed(trace_event_json(event)) + "} \n";
  }

  std::string end(WallTime now) override {
    return fmt::format("],\"to\":\"{}\",\"lost\":{}}}\n", format_iso_time(now), lost_);
  }

 private:
  bool first_ = true;
  std::uint64_t lost_ = 0;
};

}  // namespace

Json job_json(const std::optional<Job>& job) {
  if (!job) return {};
  Json json{{"kind", name_of(job->kind)}, {"id", job->id}};
  if (!job->name.empty()) json["name"] = job->name;
  if (!job->pod_namespace.empty()) json["namespace"] = job->pod_namespace;
  return json;
}

Json path_json(const QpPath& path) {
  return {{"peer_address", path.address()},
          {"peer_lid", or_null(path.lid)},
          {"peer_host", or_null(path.host)},
          {"peer_device", or_null(path.device)},
          {"gid_index", or_null(path.gid_index)},
          {"traffic_class", or_null(path.traffic_class)},
          {"service_level", or_null(path.service_level)},
          {"mtu", or_null(path.mtu)},
          {"timeout", or_null(path.timeout)},
          {"retries", or_null(path.retries)},
          {"rnr_retries", or_null(path.rnr_retries)}};
}

Json trace_event_json(const TraceEvent& event) {
  Json json{{"time", format_iso_time(event.at)}, {"kind", name_of(event.kind)},
            {"device", or_null(event.device)},   {"port", or_null(event.port)},
            {"pid", or_null(event.pid())},       {"count", std::max<std::uint64_t>(event.count, 1)}};
  if (const auto& process = event.process) {
    json.update({{"command", or_null(process->command)},
                 {"uid", or_null(process->uid)},
                 {"user", or_null(process->user)},
                 {"job", job_json(process->job)}});
  }
  if (const auto& qp = event.qp) {
    json.update({{"qpn", qp->qpn},
                 {"type", name_of(qp->type)},
                 {"devx", qp->is_devx()},
                 {"remote_qpn", or_null(qp->remote_qpn)}});
  }
  if (event.path) json.update(path_json(*event.path));
  if (const auto& failure = event.failure) {
    json.update({{"verb", failure->verb},
                 {"errno", errno_name(failure->errno_value)},
                 {"request", or_null(failure->request)},
                 {"cause", or_null(failure->cause)},
                 {"proof", or_null(failure->proof)},
                 {"syndrome", or_null(failure->syndrome)}});
  }
  if (event.async_event) json["event"] = *event.async_event;
  json["summary"] = describe_traced(event);
  return json;
}

std::unique_ptr<TraceReport> trace_json_report() { return std::make_unique<TraceJson>(); }

}  // namespace rdmatop::report
