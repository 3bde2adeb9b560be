#include "core/units.hpp"
#include "report/causes_json.hpp"
#include "report/doctor.hpp"
#include "report/json.hpp"
#include "report/limit_json.hpp"
#include "report/trace_json.hpp"

namespace rdmatop::report {
namespace {

Json episode_json(const analysis::Episode& episode, const analysis::Review& review) {
  const Finding& finding = episode.finding;
  Json json = finding_json(finding);
  json.update({{"first_seen", format_iso_time(finding.since)},
               {"last_seen", format_iso_time(finding.last_seen)},
               {"cleared", episode.cleared},
               {"age_seconds", to_seconds(analysis::age_of(episode, review))},
               {"times_raised", episode.times_raised}});
  return json;
}

Json owner_peak_json(const analysis::OwnerPeak& peak) {
  const Owner& owner = peak.owner;
  return {{"device", peak.device},
          {"kind", name_of(owner.kind)},
          {"pid", or_null(owner.pid())},
          {"command", or_null(owner.kind == OwnerKind::Kernel ? owner.kernel_module : owner.process.command)},
          {"job", owner.process.job ? Json(owner.process.job->label()) : Json()},
          {"job_name", owner.process.job ? or_null(owner.process.job->name) : Json()},
          {"job_namespace", owner.process.job ? or_null(owner.process.job->pod_namespace) : Json()},
          {"user", or_null(owner.process.user)},
          {"cgroup", or_null(owner.process.cgroup)},
          {"peak_qps", owner.qps},
          {"exact", owner.exact},
          {"cqs", or_null(owner.cqs)},
          {"mrs", or_null(owner.mrs)},
          {"mr_bytes", or_null(owner.mr_bytes)},
          {"ceilings", json_array(peak.limits, limit_json)},
          {"peak_at", format_iso_time(peak.at)},
          {"first_seen", format_iso_time(peak.first_seen)},
          {"last_seen", format_iso_time(peak.last_seen)},
          {"departed", peak.departed}};
}

Json examined_device_json(const analysis::DeviceActivity& activity, const analysis::Review& review) {
  Json json{{"name", activity.device->name},
            {"driver", or_null(activity.device->driver)},
            {"stale", activity.device->stale},
            {"peak_qps", nullptr},
            {"ceilings", json_array(activity.limits, limit_json)}};
  for (const analysis::DevicePeak& peak : review.devices) {
    if (peak.device == activity.device->name) json["peak_qps"] = peak.qps;
  }
  return json;
}

Json signal_increase_json(const analysis::SignalIncrease& rise) {
  return {{"device", rise.device},
          {"port", rise.port},
          {"signal", name_of(rise.signal)},
          {"increase", rise.increase},
          {"first_seen", format_iso_time(rise.first)},
          {"last_seen", format_iso_time(rise.last)}};
}

Json logged_event_json(const KernelEvent& event) {
  return {{"time", format_iso_time(event.at)},
          {"kind", name_of(event.kind)},
          {"device", or_null(event.device)},
          {"text", event.text}};
}

}  // namespace

std::string doctor_json(const analysis::DoctorReport& doctor) {
  const analysis::Review& review = doctor.review;
  const analysis::Assessment& latest = *review.latest;
  Json json = json_document();
  json["host"] = or_null(latest.snapshot->host.name);
  json["from"] = format_iso_time(review.from);
  json["to"] = format_iso_time(review.to);
  json["samples"] = review.samples;
  json["gaps"] = json_array(review.gaps, [](const analysis::ReviewGap& gap) {
    return Json{{"from", format_iso_time(gap.from)}, {"to", format_iso_time(gap.to)}, {"why", gap.why}};
  });
  json["history"] = doctor.past.review ? Json(doctor.past.history) : Json();
  json["verified_at"] = doctor.past.verified_at ? Json(format_iso_time(*doctor.past.verified_at)) : Json();
  json["failed"] = doctor.failed;
  json["findings"] = json_array(review.episodes, [&](const auto& episode) { return episode_json(episode, review); });
  json["not_checked"] = json_array(latest.not_checked, [](const analysis::NotChecked& each) {
    return Json{{"id", name_of(each.id)}, {"device", or_null(each.device)}, {"reason", each.reason}};
  });
  json["devices"] =
      json_array(latest.devices, [&](const auto& activity) { return examined_device_json(activity, review); });
  json["holders"] = json_array(review.owners, owner_peak_json);
  json["increases"] = json_array(review.increases, signal_increase_json);
  json["earlier_counts"] = doctor.recorded ? Json() : json_array(doctor.old_counts, [](const analysis::OldCount& old) {
    return Json{{"device", old.device}, {"port", or_null(old.port)}, {"counter", old.counter}, {"count", old.count}};
  });
  const bool log_read = latest.snapshot->host.kernel_events || !review.kernel_events.empty();
  json["kernel_events"] = log_read ? json_array(review.kernel_events, logged_event_json) : Json();
  const bool traced = latest.snapshot->trace || !review.traced_events.empty();
  json["traced_events"] = traced ? json_array(review.traced_events, trace_event_json) : Json();
  return json_line(json);
}

std::string thresholds_json(const Thresholds& thresholds) {
  Json json = json_document();
  json["thresholds"] = json_array(threshold_table(), [&](const ThresholdInfo& row) {
    return Json{{"name", row.name}, {"value", thresholds.*row.value}, {"meaning", row.meaning}};
  });
  return json_line(json);
}

}  // namespace rdmatop::report
