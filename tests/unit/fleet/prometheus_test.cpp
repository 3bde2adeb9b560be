#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fleet/prometheus_client.hpp"

namespace rdmatop::fleet {
namespace {

using testing::HasSubstr;

TEST(Prometheus, OutsideTextStaysAStringInAQuery) {
  EXPECT_EQ(promql_string("a\"} or \\\n"), R"("a\x22} or \x5c\x0a")");
}

TEST(Prometheus, AnAnswerOfAnotherFormIsAnError) {
  for (const char* body : {"", "<html>", "[]", R"({"status":"success","data":{"result":[{"metric":{"a":1}}]}})"}) {
    EXPECT_FALSE(parse_query_answer(body)) << body;
  }
  EXPECT_THAT(parse_query_answer(R"({"status":"error","error":"too many"})").error().message, HasSubstr("too many"));
}

}  // namespace
}  // namespace rdmatop::fleet
