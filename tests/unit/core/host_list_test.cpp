#include "core/host_list.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace rdmatop {
namespace {

TEST(HostList, KeepsTheWidthOfNumbersAndStopsAtTheLimit) {
  EXPECT_THAT(
      expand_host_list("login,n[008-010,2]-ib,a[1-2]b[1-2],z", 10),
      testing::ElementsAre("login", "n008-ib", "n009-ib", "n010-ib", "n2-ib", "a1b1", "a1b2", "a2b1", "a2b2", "z"));
  EXPECT_THAT(expand_host_list("n[0-18446744073709551615]", 2), testing::ElementsAre("n0", "n1"));
}

TEST(HostList, IsCompressedAsSlurmDoes) {
  EXPECT_EQ(compress_host_list({"n10", "n9", "login", "n8", "n3", "gpu07", "n3"}), "gpu07,login,n[3,8-10]");
}

RC_GTEST_PROP(HostList, ExpandsToWhatWasCompressed, ()) {
  const auto name = rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("n-0019"))));
  const auto hosts = *rc::gen::container<std::set<std::string>>(rc::gen::resize(4, name));
  const std::vector<std::string> expanded = expand_host_list(compress_host_list({hosts.begin(), hosts.end()}), 1000);
  RC_ASSERT(expanded.size() == hosts.size());
  RC_ASSERT(std::set<std::string>(expanded.begin(), expanded.end()) == hosts);
}

RC_GTEST_PROP(HostList, GivesNoEmptyNameAndNoMoreThanAskedFor, ()) {
  const auto list = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("n019[],-")));
  const std::vector<std::string> hosts = expand_host_list(list, 5);
  RC_ASSERT(hosts.size() <= 5U);
  RC_ASSERT(std::ranges::count(hosts, "") == 0);
}

}  // namespace
}  // namespace rdmatop
