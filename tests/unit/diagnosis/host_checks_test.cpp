#include "diagnosis/host_checks.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "catalog/symptoms.hpp"
#include "diagnosis/host_observations.hpp"

namespace rdmatop::diagnosis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr WallTime kFirstError{500'000h};

WallTime at_second(int second) { return kFirstError + std::chrono::seconds(second); }

/// One NIC, mlx5_0, sampled around the first error. Its link is down from `down` to before `up`.
HostHistory sampled_host(int down = 999, int up = 999, int interval = 1, int gap_from = 0, int gap_to = 0) {
  HostHistory history;
  for (int second = -720; second <= 120; second += interval) {
    if (second > gap_from && second < gap_to) continue;
    history.samples.insert(at_second(second));
    PortReadings& port = history.devices["mlx5_0"].ports[1];
    port.active[at_second(second)] = second < down || second >= up ? 1 : 0;
    port.totals[Signal::LinkDowns][at_second(second)] = second >= down ? 4 : 3;
    history.devices["mlx5_0"].qps[at_second(second)] = 10;
  }
  return history;
}

HostHistory host_with_finding(FindingId id, int from, int to) {
  HostHistory history = sampled_host();
  auto& raised = history.devices["mlx5_0"].findings[{id, info_of(id).causes.all().front()->id}];
  for (int second = from; second <= to; ++second) raised.insert(at_second(second));
  return history;
}

struct GivenHistories final : EvidenceSource {
  EvidenceKind kind() const override { return source; }
  Status add_addresses(const std::vector<std::string>& /*wanted*/, const std::optional<TimeWindow>& /*window*/,
                       AddressBook& /*book*/) override {
    return {};
  }
  Result<HostHistory> history_of(const std::string& host, const std::optional<TimeWindow>& /*window*/) override {
    asked.push_back(host);
    return hosts[host];
  }
  Result<HostMtus> mtus_of(const std::set<std::string>& /*hosts*/, const TimeWindow& /*window*/) override {
    return mtus;
  }
  Result<HostFarEnds> far_ends_of(const std::set<std::string>& /*hosts*/, const TimeWindow& /*window*/) override {
    return far_ends;
  }

  EvidenceKind source = EvidenceKind::Recording;
  std::map<std::string, HostHistory> hosts;
  HostMtus mtus;
  HostFarEnds far_ends;
  std::vector<std::string> asked;
};

JobFailure failed_pair(FailureClass failure = FailureClass::RetryExceeded) {
  return {.failure = failure, .failed_at = kFirstError, .onset = Onset{15s, 30s}, .ends = {"a", "b"}};
}

HostCheck check_of(HostHistory history, const JobFailure& job = failed_pair()) {
  GivenHistories source;
  source.hosts["a"] = std::move(history);
  std::vector<Suspect> suspects{{.host = "a"}};
  std::vector<HostCheck> checks;
  check_hosts(job, source, suspects, checks);
  return checks.at(0);
}

TEST(HostChecks, ACheckThatConfirmsNamesTheNicAndTheCause) {
  const HostCheck link = check_of(sampled_host(-20));
  EXPECT_EQ(link.device, "mlx5_0");
  EXPECT_EQ(link.cause, "link_fault");
  EXPECT_EQ(check_of(sampled_host()).cause, "");
  const JobFailure creation = failed_pair(FailureClass::QpCreateFailed);
  EXPECT_EQ(check_of(host_with_finding(FindingId::CgroupLimit, -1, 3), creation).cause, "cgroup_limit");
  EXPECT_EQ(check_of(host_with_finding(FindingId::MemlockLimit, -720, 3), creation).cause, "memlock_limit");
  EXPECT_EQ(check_of(host_with_finding(FindingId::CgroupLimit, -110, -90), creation).cause, "");
}

TEST(HostChecks, AFirmwareFaultGoesBeforeTheLinkThatItTookDownUnlessItIsOld) {
  HostHistory history = host_with_finding(FindingId::FirmwareFault, -20, 120);
  history.devices["mlx5_0"].ports = sampled_host(-20).devices["mlx5_0"].ports;
  EXPECT_EQ(check_of(history).cause, "adapter_failure");
  for (const int raised : {-720, -100, 30})
    EXPECT_EQ(check_of(host_with_finding(FindingId::FirmwareFault, raised, 120)).cause, "");
}

TEST(HostChecks, ACounterThatRoseInAGapConfirmsOnlyIfTheGapIsAtTheRightTime) {
  EXPECT_EQ(check_of(sampled_host(-20, -19, 1, -28, -2)).result, CheckResult::Confirms);
  const HostCheck wide = check_of(sampled_host(-20, -19, 1, -100, 100));
  EXPECT_EQ(wide.result, CheckResult::Unavailable);
  EXPECT_THAT(wide.observations, ElementsAre(HasSubstr("link_downs rose by 1 between")));
}

RC_GTEST_PROP(HostChecks, AnOutageOverTheRetriesConfirmsAndOneFarFromThemDoesNot, ()) {
  const int interval = *rc::gen::element(1, 5, 15, 30);
  const int down = *rc::gen::inRange(-30, -14);
  RC_ASSERT(check_of(sampled_host(down, 1, interval)).result == CheckResult::Confirms);
  const int other = *rc::gen::oneOf(rc::gen::inRange(-150, -70), rc::gen::inRange(6, 100));
  RC_ASSERT(check_of(sampled_host(other, other + 2, interval)).result == CheckResult::Inconclusive);
}

RC_GTEST_PROP(HostChecks, AHealthyHostIsClearedOnlyWithoutAGap, ()) {
  const int interval = *rc::gen::element(1, 5, 15, 60);
  RC_ASSERT(check_of(sampled_host(999, 999, interval)).result == CheckResult::Weakens);
  const int from = *rc::gen::inRange(-100, 0);
  const int to = from + interval + *rc::gen::inRange(4, 300);
  RC_ASSERT(check_of(sampled_host(999, 999, interval, from, to)).result == CheckResult::Unavailable);
}

TEST(HostChecks, WithoutAnRdmaErrorOnlyAHangIsExplainedByALink) {
  JobFailure job = failed_pair(FailureClass::NotRdma);
  job.onset = Onset{0s, 600s};
  const HostCheck seen = check_of(sampled_host(-590), job);
  EXPECT_EQ(seen.result, CheckResult::Inconclusive);
  EXPECT_THAT(seen.summary, HasSubstr("link_downs rose by 1"));
  job.hang = true;
  EXPECT_EQ(check_of(sampled_host(-590), job).cause, "link_fault");
  for (const int down : {-700, 30, 999}) EXPECT_EQ(check_of(sampled_host(down), job).result, CheckResult::Inconclusive);
}

TEST(HostChecks, AnExporterThatStoppedConfirmsOnlyWhereMostOthersAnswered) {
  HostHistory history = sampled_host(999, 999, 15, -30, 999);
  history.failed_scrapes = {at_second(-15), at_second(0), at_second(15)};
  EXPECT_EQ(check_of(history).result, CheckResult::Unavailable);
  history.others_answered = {{"x", true}, {"y", true}, {"z", false}};
  EXPECT_EQ(check_of(history).cause, "peer_down");
  history.others_answered["b"] = false;  // The one other host of the job.
  EXPECT_EQ(check_of(history).result, CheckResult::Unavailable);
}

TEST(HostChecks, CandidatesAreAskedInPlaceOfTheEnds) {
  JobFailure job = failed_pair();
  job.candidates = {"d", "c"};
  GivenHistories source;
  source.hosts = {{"c", sampled_host(-20)}, {"d", sampled_host()}};
  std::vector<Suspect> suspects;
  std::vector<HostCheck> checks;
  check_hosts(job, source, suspects, checks);
  EXPECT_THAT(source.asked, ElementsAre("d", "c"));
  ASSERT_EQ(suspects.size(), 1);
  EXPECT_EQ(suspects[0].host, "c");
  EXPECT_EQ(suspects[0].reason, SuspectReason::Counters);
}

TEST(HostChecks, ACauseInASecondSourceTakesBackTheSuspectOfTheFirst) {
  GivenHistories first;
  GivenHistories second;
  first.source = EvidenceKind::Prometheus;
  first.hosts["a"] = second.hosts["b"] = sampled_host(-20);
  std::vector<Suspect> suspects;
  std::vector<HostCheck> checks;
  check_hosts(failed_pair(), first, suspects, checks);
  EXPECT_EQ(suspects.size(), 1);
  check_hosts(failed_pair(), second, suspects, checks);
  EXPECT_TRUE(suspects.empty());
}

TEST(HostChecks, ASmallMtuGivesWayToAFaultAtTheTime) {
  const auto first_suspect = [](int down, std::uint64_t mtu_of_c) {
    GivenHistories source;
    source.hosts = {{"a", sampled_host(down)}, {"b", sampled_host()}};
    source.mtus = {{"a", {{"mlx5_0", 2048}}}, {"b", {{"mlx5_0", 2048}}}, {"c", {{"mlx5_0", mtu_of_c}}}};
    std::vector<Suspect> suspects;
    std::vector<HostCheck> checks;
    check_hosts(failed_pair(), source, suspects, checks);
    return suspects.empty() ? "" : suspects[0].host;
  };
  EXPECT_EQ(first_suspect(999, 1024), "c");
  EXPECT_EQ(first_suspect(-20, 1024), "a");
  EXPECT_EQ(first_suspect(999, 2048), "");
  EXPECT_EQ(first_suspect(999, 4096), "");
}

TEST(TracedRefusals, ExplainOnlyTheSameCallAndNeverBlameAHostForItsRoute) {
  const WallTime at(1'800'000'000s);
  const auto weight = [&](FailureClass failure, int errno_value, const VerbFailure& traced, Duration earlier = {}) {
    HostHistory history{.samples = {at - 1s, at, at + 1s}};
    history.devices["mlx5_0"].failures.push_back({{at - earlier, at - earlier}, traced});
    const auto seen = observe_host(history, nullptr, {.failure = failure, .failed_at = at, .errno_value = errno_value});
    return seen.empty() ? HostObservation::Weight::None : seen.front().weight;
  };
  using enum HostObservation::Weight;
  const VerbFailure by_cgroup{"create_qp", EAGAIN, "", "cgroup_limit"};
  EXPECT_EQ(weight(FailureClass::QpCreateFailed, EAGAIN, by_cgroup), Cause);
  EXPECT_EQ(weight(FailureClass::QpCreateFailed, EAGAIN, by_cgroup, 1h), Doubt);
  EXPECT_EQ(weight(FailureClass::QpCreateFailed, ENOMEM, by_cgroup), None);
  EXPECT_EQ(weight(FailureClass::MrRegisterFailed, EAGAIN, by_cgroup), None);
  EXPECT_EQ(weight(FailureClass::QpModifyFailed, ETIMEDOUT, {"modify_qp", ETIMEDOUT, "", "no_route"}), None);
}

}  // namespace
}  // namespace rdmatop::diagnosis
