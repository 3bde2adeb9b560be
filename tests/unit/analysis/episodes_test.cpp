#include "analysis/episodes.hpp"

#include <gtest/gtest.h>

#include "analysis/look_back.hpp"

namespace rdmatop::analysis {
namespace {

class Episodes : public testing::Test {
 protected:
  /// One sample a second, each with one finding of the same subject.
  EpisodeTracker::Changes see(Severity severity, const std::string& summary) {
    now += 1s;
    return tracker.update({{.severity = severity, .summary = summary, .since = now, .last_seen = now}}, now);
  }

  EpisodeTracker tracker;
  WallTime now;
};

TEST_F(Episodes, AFindingIsRaisedWhenItIsNewOrGetsWorse) {
  EXPECT_EQ(see(Severity::Warning, "").raised.size(), 1U);
  EXPECT_EQ(see(Severity::Warning, "").raised.size(), 0U);
  EXPECT_EQ(see(Severity::Critical, "").raised.size(), 1U);
  EXPECT_EQ(see(Severity::Warning, "").raised.size(), 0U);
  EXPECT_EQ(see(Severity::Critical, "").raised.size(), 1U);
}

TEST_F(Episodes, AClearedOneHasItsWorstVersionAndItsWholeSpan) {
  see(Severity::Warning, "first");
  see(Severity::Critical, "worst");
  EXPECT_TRUE(see(Severity::Warning, "last").cleared.empty());
  const Episode episode = tracker.update({}, now + 1s).cleared.at(0);
  EXPECT_EQ(episode.finding.summary, "worst");
  EXPECT_EQ(episode.latest.summary, "last");
  EXPECT_EQ(episode.finding.since, WallTime(1s));
  EXPECT_EQ(episode.finding.last_seen, WallTime(3s));
  EXPECT_EQ(episode.end, WallTime(4s));
  EXPECT_TRUE(episode.cleared);
  EXPECT_TRUE(tracker.active().empty());
}

TEST(EpisodesInAReview, TwoFindingsOfOneSubjectCountOnceAsTheWorse) {
  const auto snapshot = std::make_shared<const Snapshot>();
  LookBack past;
  past.add(std::make_shared<const Assessment>(Assessment{
      .snapshot = snapshot, .findings = {{.severity = Severity::Critical}, {.severity = Severity::Warning}}}));
  EXPECT_EQ(as_of_now(past.review()).episodes.at(0).finding.severity, Severity::Critical);
  past.add(std::make_shared<const Assessment>(Assessment{.snapshot = snapshot}));
  ASSERT_EQ(past.review().episodes.size(), 1U);
  EXPECT_EQ(past.review().episodes[0].finding.severity, Severity::Critical);
  EXPECT_EQ(past.review().episodes[0].times_raised, 1U);
}

}  // namespace
}  // namespace rdmatop::analysis
