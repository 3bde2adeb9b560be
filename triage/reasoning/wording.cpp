#include "triage/reasoning/wording.hpp"

#include <fmt/format.h>

#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"
#include "triage/messages/message_table.hpp"

namespace rdmatop::triage {
namespace {

/// The subject of such a line is only the asynchronous event that is most like it.
bool stands_for_an_event(const Facts& facts) { return facts.role == Role::Kernel && facts.event; }

std::string_view kernel_event_title(const Facts& facts) {
  if (!facts.value.empty()) return facts.value;
  if (facts.explanation == nullptr) return facts.subject == "port error" ? "link down" : facts.subject;
  const std::string_view keywords = facts.explanation->keywords;
  return keywords.substr(0, keywords.find('|'));
}

}  // namespace

std::string on_hosts(const NameSet& hosts) {
  const std::string who = name_or_count(hosts);
  return who.empty() ? who : " on " + who;
}

std::string title_of(const Facts& facts) {
  if (facts.role == Role::FollowOn) return "follow-on error";
  if (facts.role == Role::Closed) return "communicator destroyed";
  if (stands_for_an_event(facts)) return std::string(kernel_event_title(facts));
  if (!facts.subject.empty()) return std::string(facts.subject);
  const StatusInfo* status = find_status(facts.status.value_or(-1));
  const bool has_own_class = status == nullptr || status->failure == FailureClass::FlushOnly ||
                             status->status == kRetryExceededStatus ||
                             status->failure == FailureClass::RnrRetryExceeded;
  return std::string(has_own_class ? info_of(facts.failure).title : status->text);
}

std::string title_with_codes(const Facts& facts) {
  std::vector<std::string> codes;
  if (facts.status) codes.push_back(std::to_string(*facts.status));
  if (facts.vendor_error) codes.push_back(fmt::format("vendor {:#x}", *facts.vendor_error));
  if (facts.errno_value) codes.push_back(errno_name(*facts.errno_value));
  if (facts.role == Role::Kernel && !facts.name.empty()) codes.emplace_back(facts.name);
  const bool value_is_detail =
      facts.role == Role::Kernel || facts.role == Role::ProcessError || facts.role == Role::Killed;
  if (value_is_detail && !stands_for_an_event(facts) && !facts.value.empty()) codes.emplace_back(facts.value);
  return codes.empty() ? title_of(facts) : fmt::format("{} ({})", title_of(facts), join(codes, ", "));
}

}  // namespace rdmatop::triage
