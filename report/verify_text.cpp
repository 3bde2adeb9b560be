#include <fmt/format.h>

#include "catalog/next_steps.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "report/text_table.hpp"
#include "report/verify.hpp"

namespace rdmatop::report {

std::string verify_text(const VerifyReport& verify, const TextStyle& style) {
  constexpr auto kWords = names("PASS", "FAIL", "NOTE", "SKIP");
  const std::array tones{Tone::Good, tone_of(Severity::Critical), tone_of(Severity::Warning), Tone::Dim};
  TextTable table({{}, {}, {}, {}});
  std::vector<std::string> next;
  for (const VerifyCheck& check : verify.checks) {
    const auto outcome = static_cast<std::size_t>(check.outcome);
    table.add({{kWords.at(outcome), tones.at(outcome)}, check.name, check.place, check.detail});
    if (check.outcome == CheckOutcome::Fail) add_steps(next, check.next);
  }
  const std::string verdict = verify.failures() > 0
                                  ? style.paint("failed " + count_of(verify.failures(), "check"), tones[1])
                                  : style.paint("passed", Tone::Good);
  return fmt::format("{}\n{}: {}{}\n{}", table.render(style), printable(verify.host), verdict,
                     verify.recorded ? "; earlier faults no longer drain it" : "", style.next_steps(next));
}

}  // namespace rdmatop::report
