#include "catalog/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/counter_table.hpp"
#include "catalog/metrics.hpp"
#include "catalog/symptoms.hpp"
#include "catalog/terms.hpp"
#include "catalog/verbs_codes.hpp"
#include "core/text.hpp"

namespace rdmatop {
namespace {

struct GlossaryEntry {
  std::vector<std::string> keys;
  Explanation explanation;
};

using Glossary = std::vector<GlossaryEntry>;

/// "Vendor err=0x81" and "vendor_err 129" are both "vendor_129".
std::string glossary_key(std::string_view text) {
  std::string spaced = to_lower(text);
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return c == '_' || c == '-' || c == '=' || c == ':'; }, ' ');
  std::vector<std::string> parts;
  for (const std::string_view word : words(spaced)) {
    if ((word == "err" || word == "error") && parts == std::vector<std::string>{"vendor"}) continue;
    const auto number = parse_unsigned(word);
    parts.push_back(number ? std::to_string(*number) : std::string(word));
  }
  return join(parts, "_");
}

/// The likeliest cause leads, and the details list all of them.
Explanation with_causes(Explanation explanation, CauseList causes) {
  for (const Cause* cause : causes.all()) {
    if (explanation.advice.empty()) {
      explanation.advice = causes.all().size() == 1
                               ? std::string(cause->action)
                               : fmt::format("Likeliest cause: {}. To confirm: {}. If it holds: {}", cause->title,
                                             cause->test, cause->action);
    }
    explanation.details.push_back(fmt::format("Possible cause: {} ({}).", cause->title, cause->id));
  }
  return explanation;
}

void add_named(Glossary& glossary, std::string_view kind, std::string_view name, std::string_view title,
               std::string_view meaning, CauseList causes = {}) {
  glossary.push_back(
      {{std::string(name)},
       with_causes({std::string(kind), std::string(name), std::string(title), std::string(meaning)}, causes)});
}

void add_statuses(Glossary& glossary) {
  for (const StatusInfo& row : status_table()) {
    const std::string name = fmt::format("IBV_WC_{}", row.name);
    const std::string number = std::to_string(row.status);
    GlossaryEntry entry{
        {number, "status " + number, "error " + number, name, std::string(row.name), std::string(row.text)},
        with_causes({"status", number, fmt::format("{}, \"{}\"", name, row.text), std::string(row.meaning)},
                    row.status == 0 ? CauseList() : row.causes())};
    if (row.syndrome != 0) {
      entry.keys.push_back(fmt::format("syndrome {}", row.syndrome));
      entry.keys.push_back(fmt::format("synd {}", row.syndrome));
      entry.explanation.meaning += fmt::format(" UCX prints it as syndrome {:#x}.", row.syndrome);
    }
    glossary.push_back(std::move(entry));
  }
}

void add_vendor_errors(Glossary& glossary) {
  for (std::uint32_t code = 0; code <= UINT8_MAX; ++code) {
    const VendorErrorInfo* row = find_vendor_error(code);
    if (row == nullptr) continue;
    const StatusInfo* status = find_status(row->status.value_or(-1));
    std::string meaning = fmt::format("On NVIDIA NICs: {}.", row->meaning);
    if (status != nullptr)
      meaning += fmt::format(" It comes with status {} (IBV_WC_{}).", status->status, status->name);
    meaning += " NCCL prints it in decimal and UCX in hexadecimal. No official table exists, so go by the status.";
    glossary.push_back(
        {{std::to_string(code), fmt::format("vendor {}", code), fmt::format("vend {}", code)},
         with_causes({"vendor_error", std::to_string(code), fmt::format("{:#x} in hexadecimal", code), meaning},
                     status != nullptr ? status->causes() : CauseList())});
  }
}

void add_events_and_errnos(Glossary& glossary) {
  for (const EventInfo& row : event_table()) {
    glossary.push_back(
        {{std::string(row.text), fmt::format("event {}", row.event)},
         with_causes({"event", std::to_string(row.event), std::string(row.text), std::string(row.meaning)},
                     row.effect == EventEffect::None ? CauseList() : causes_of(row.effect))});
  }
  for (const ErrnoInfo& row : errno_table()) {
    for (const FailureClass failure : all_of_enum<FailureClass>()) {
      const ErrnoMeaning* meaning = errno_meaning(failure, row.value);
      if (meaning == nullptr) continue;
      glossary.push_back({{errno_name(row.value), std::string(row.text), fmt::format("errno {}", row.value)},
                          with_causes({"errno", errno_name(row.value), fmt::format("where {}", info_of(failure).title),
                                       std::string(meaning->text)},
                                      meaning->causes)});
    }
  }
}

std::string counter_remarks(const CounterSpec& spec) {
  std::string remarks;
  if (spec.signal) remarks += fmt::format(" rdmatop counts it as {}.", name_of(*spec.signal));

  if (spec.behaviour == CounterBehaviour::Saturates)
    remarks += fmt::format(" It has {} bits and sticks at its maximum.", spec.bits);
  if (spec.behaviour == CounterBehaviour::Wraps && spec.bits < 64)
    remarks += fmt::format(" It wraps at {} bits.", spec.bits);
  return remarks;
}

std::string as_sentence(std::string_view text) { return fmt::format("{}{}", text, text.ends_with('.') ? "" : "."); }

void add_counters(Glossary& glossary) {
  for (const CounterSpec& spec : counter_table()) {
    const auto with_priority = [&](std::string_view priority) {
      std::string name(spec.name);
      const std::size_t slot = name.find("{}");
      return slot == std::string::npos ? name : name.replace(slot, 2, priority);
    };
    const std::string_view meaning = spec.meaning.empty() && spec.signal ? info_of(*spec.signal).meaning : spec.meaning;
    GlossaryEntry entry{
        {with_priority("N")},
        {"counter", with_priority("N"),
         fmt::format("in {}, on {}", name_of(spec.group), spec.driver.empty() ? "any driver" : spec.driver),
         as_sentence(meaning) + counter_remarks(spec)}};
    for (int priority = 0; priority < kPriorities && contains(spec.name, "{}"); ++priority) {
      entry.keys.push_back(with_priority(std::to_string(priority)));
    }
    glossary.push_back(std::move(entry));
  }
  for (const Signal signal : all_of_enum<Signal>()) {
    const std::string name(name_of(signal));
    glossary.push_back(
        {{name, metric_name(signal)},
         {"signal", name, fmt::format("in {}", name_of(info_of(signal).unit)), as_sentence(info_of(signal).meaning)}});
  }
}

void add_symptoms_and_causes(Glossary& glossary) {
  for (const FindingId id : all_of_enum<FindingId>()) {
    const FindingInfo& row = info_of(id);
    add_named(glossary, "finding", name_of(id), row.title, row.meaning, row.causes);
    glossary.back().explanation.details.push_back("Raised: " + row.when_raised());
  }
  for (const FailureClass id : all_of_enum<FailureClass>()) {
    add_named(glossary, "class", name_of(id), info_of(id).title, info_of(id).meaning, info_of(id).causes);
  }
  for (const ProbeFailure id : all_of_enum<ProbeFailure>()) {
    add_named(glossary, "probe_failure", name_of(id), "a result of rdmatop probe", info_of(id).meaning,
              info_of(id).causes);
  }
  for (const Cause& cause : kCauses) {
    add_named(glossary, "cause", cause.id, cause.title, fmt::format("To confirm: {}.", cause.test));
    glossary.back().explanation.advice = cause.action;
  }
}

void add_other_ids(Glossary& glossary) {
  for (const Term& term : term_table()) {
    for (const std::string_view name : words(term.names)) {
      add_named(glossary, term.kind->name, name, term.kind->title, term.meaning, term.causes);
    }
  }
  for (const ThresholdInfo& row : threshold_table()) {
    add_named(glossary, "threshold", row.name, fmt::format("{} by default", row.text_of({})), row.meaning);
  }
  for (const MetricSpec* spec : metric_table())
    add_named(glossary, "metric", spec->name, name_of(spec->type), spec->help);
}

}  // namespace

Result<std::vector<Explanation>> explain(std::string_view word) {
  Glossary glossary;
  for (const auto add :
       {add_statuses, add_vendor_errors, add_symptoms_and_causes, add_counters, add_events_and_errnos, add_other_ids})
    add(glossary);
  const std::string wanted = glossary_key(word);
  // Statuses are printed in decimal, and syndromes in hexadecimal.
  if (word.starts_with("0x") && parse_unsigned(word)) {
    std::vector<Explanation> codes;
    for (const char* kind : {"syndrome ", "vendor "}) {
      for (Explanation& each : explain(kind + wanted).value_or({})) codes.push_back(std::move(each));
    }
    if (!codes.empty()) return codes;
  }
  std::vector<Explanation> found;
  std::vector<std::string> known;
  for (const GlossaryEntry& entry : glossary) {
    const std::size_t first = known.size();
    for (const std::string& key : entry.keys) known.push_back(glossary_key(key));
    if (std::find(known.begin() + static_cast<std::ptrdiff_t>(first), known.end(), wanted) != known.end())
      found.push_back(entry.explanation);
  }
  if (!found.empty()) return found;
  const auto closest = parse_unsigned(wanted) ? std::nullopt : closest_name(wanted, known);
  return Error{
      fmt::format("\"{}\" is not a status, vendor error, counter or id that rdmatop knows", word),
      closest ? fmt::format("did you mean {}?", *closest) : "try 12, 0x81, local_ack_timeout_err or qp_exhaustion"};
}

}  // namespace rdmatop
