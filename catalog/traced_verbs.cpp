#include "catalog/traced_verbs.hpp"

#include <fmt/format.h>

#include "catalog/verbs_codes.hpp"
#include "core/result.hpp"
#include "core/units.hpp"

namespace rdmatop {
namespace {

std::string traced_qp_name(const TraceEvent& event) {
  if (!event.qp) return "an older QP";
  const Qp& qp = *event.qp;
  return fmt::format("{}{} QP {}", qp.is_devx() ? "DEVX " : "", name_of(qp.type), qp.qpn);
}

std::string async_event_text(int number) {
  const EventInfo* known = find_event(number);
  return known != nullptr ? fmt::format("{} (event {})", known->text, number) : fmt::format("event {}", number);
}

}  // namespace

std::optional<FailureClass> class_of_verb(std::string_view verb) {
  using enum FailureClass;
  constexpr std::pair<std::string_view, FailureClass> kClassesOfVerbs[] = {
      {"open_device", NoRdmaDevice}, {"create_qp", QpCreateFailed}, {"create_cq", CqCreateFailed},
      {"modify_qp", QpModifyFailed}, {"reg_mr", MrRegisterFailed},  {"reg_dmabuf_mr", MrRegisterFailed},
      {"reg_umem", MrRegisterFailed}};
  for (const auto& [name, failure] : kClassesOfVerbs) {
    if (name == verb) return failure;
  }
  return std::nullopt;
}

const Cause* proven_cause(const VerbFailure& failure) {
  const Cause* cause = std::ranges::find(kCauses, failure.cause, &Cause::id);
  return cause != std::end(kCauses) ? cause : nullptr;
}

CauseList possible_causes(const VerbFailure& failure) {
  const auto kind = class_of_verb(failure.verb);
  const ErrnoMeaning* meaning = kind ? errno_meaning(*kind, failure.errno_value) : nullptr;
  return meaning != nullptr ? meaning->causes : CauseList();
}

bool is_fault(const TraceEvent& event) {
  if (event.failure) return !event.failure->cause.empty() && !event.failure->recovered;
  const EventInfo* known = event.async_event ? find_event(*event.async_event) : nullptr;
  return known != nullptr && breaks_qps(known->effect);
}

std::string describe_failure(const VerbFailure& failure) {
  return fmt::format("{} failed with {}{}", failure.verb, errno_name(failure.errno_value),
                     failure.request.empty() ? "" : " (" + failure.request + ")");
}

std::string describe_traced(const TraceEvent& event) {
  const std::string qp = traced_qp_name(event);
  const std::string peer = event.path && event.kind != TraceEventKind::QpDestroyed ? event.path->peer() : "";
  switch (event.kind) {
    case TraceEventKind::QpCreated: return "created " + qp;
    case TraceEventKind::QpConnected:
      return fmt::format("connected {} to QP {} at {}: {}", qp, event.qp ? event.qp->remote_qpn.value_or(0) : 0, peer,
                         event.path ? event.path->settings() : "");
    case TraceEventKind::QpDestroyed:
      return event.qp || event.count == 0 ? "destroyed " + qp
                                          : "closed the device, which destroyed " + count_of(event.count, "QP");
    case TraceEventKind::VerbFailed: return describe_failure(event.failure.value_or(VerbFailure()));
    case TraceEventKind::QpEvent:
      return fmt::format("{}{}: {}", qp, peer.empty() ? "" : " to " + peer,
                         async_event_text(event.async_event.value_or(0)));
    case TraceEventKind::PortEvent: return async_event_text(event.async_event.value_or(0));
    case TraceEventKind::EventsLost:
      return fmt::format("lost {}; the QPs are listed again", count_of(event.count, "event"));
  }
  return {};
}

}  // namespace rdmatop
