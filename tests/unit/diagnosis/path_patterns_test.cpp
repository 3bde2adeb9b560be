#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "diagnosis/tested_paths.hpp"

namespace rdmatop::diagnosis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// Each letter is an InfiniBand port, which reaches those with the same letter. '-' reaches none.
std::vector<TestedPath> matrix_of(std::string_view near, std::string_view far, std::string_view far_host = "peer ",
                                  ProbeFailure failure = ProbeFailure::TotalLoss) {
  std::vector<TestedPath> paths;
  for (std::size_t n = 0; n < near.size(); ++n) {
    for (std::size_t f = 0; f < far.size(); ++f) {
      TestedPath path{std::to_string(n), std::string(far_host) + std::to_string(f), n == f, {}, true};
      if (path.from != path.to && (near[n] != far[f] || near[n] == '-')) path.failure = failure;
      paths.push_back(path);
    }
  }
  return paths;
}

TEST(PathPatterns, GroupsOfSeveralRailsThatEachWorkAreSeparateFabrics) {
  EXPECT_THAT(find_paths_between_fabrics(matrix_of("cccss", "cccss")), SizeIs(12));
  EXPECT_THAT(find_paths_between_fabrics(matrix_of("ccss", "ccss", "")), SizeIs(8));
}

TEST(PathPatterns, ABrokenPortOrPathIsNoFabric) {
  EXPECT_THAT(find_paths_between_fabrics(matrix_of("ccc", "cc-")), IsEmpty());
  EXPECT_THAT(find_paths_between_fabrics(matrix_of("cc-", "cc-", "")), IsEmpty());
  EXPECT_THAT(find_paths_between_fabrics(matrix_of("ccss", "ccss", "peer ", ProbeFailure::PartialLoss)), IsEmpty());
  std::vector<TestedPath> one_path = matrix_of("ccc", "ccc");
  one_path[1].failure = ProbeFailure::TotalLoss;
  EXPECT_THAT(find_paths_between_fabrics(one_path), IsEmpty());
}

TEST(PathPatterns, APortThatFailsOnAllItsPathsIsNamed) {
  EXPECT_THAT(draw_conclusions(matrix_of("cc", "c-")), ElementsAre(HasSubstr("peer 1 fails on all 2 of its paths")));
}

TEST(PathPatterns, ALoneRailIsAFabricOnlyAtAnotherLinkRate) {
  std::vector<TestedPath> paths = matrix_of("ccs", "ccs");
  EXPECT_THAT(find_paths_between_fabrics(paths), IsEmpty());
  EXPECT_THAT(draw_conclusions(paths), ElementsAre(HasSubstr("from 2 to peer 2 works, but reaches no other rail")));
  for (TestedPath& path : paths) path.link_rates_differ = path.failure.has_value();
  EXPECT_THAT(find_paths_between_fabrics(paths), SizeIs(4));
}

TEST(PathPatterns, OnlyPathsThatLeftTheHostShowThatTheFabricBlocksRails) {
  EXPECT_THAT(draw_conclusions(matrix_of("c-", "c-")), ElementsAre(HasSubstr("fails while others pass")));
  EXPECT_THAT(draw_conclusions(matrix_of("ab", "ab")), ElementsAre(HasSubstr("NCCL_CROSS_NIC=0")));
  EXPECT_THAT(draw_conclusions(matrix_of("ab", "ab", "")), ElementsAre(HasSubstr("loopback cannot tell")));
}

TEST(PathPatterns, AFailureOfTheHostsSettingsBlamesNeitherTheFabricNorANic) {
  for (const ProbeFailure failure : {ProbeFailure::LocalSourceDropped, ProbeFailure::MemlockLimit}) {
    EXPECT_THAT(draw_conclusions(matrix_of("ab", "ab", "", failure)), IsEmpty());
    EXPECT_THAT(draw_conclusions(matrix_of("aab", "aab", "", failure)), IsEmpty());
  }
}

}  // namespace
}  // namespace rdmatop::diagnosis
