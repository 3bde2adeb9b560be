#include "core/text_layout.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace rdmatop {
namespace {

using testing::ElementsAre;

TEST(TextLayout, WidthCountsTerminalColumns) {
  EXPECT_EQ(text_width("mlx5_0"), 6U);
  EXPECT_EQ(text_width("漢字"), 4U);
  EXPECT_EQ(text_width("é ✓"), 3U);
  EXPECT_EQ(text_width("e\u0301"), 1U);
}

TEST(TextLayout, WrapsAtSpacesAndSplitsALongWordOnlyWhenAsked) {
  EXPECT_THAT(wrap_words("ab cd ef", 5, LongWords::Keep), ElementsAre("ab cd", "ef"));
  EXPECT_THAT(wrap_words("a /long/path b", 5, LongWords::Keep), ElementsAre("a", "/long/path", "b"));
  EXPECT_THAT(wrap_words("a /long/path", 5, LongWords::Keep), ElementsAre("a", "/long/path"));
  EXPECT_THAT(wrap_words("a /long/path b", 5, LongWords::Split), ElementsAre("a", "/long", "/path", "b"));
  EXPECT_THAT(wrap_words("漢字漢", 5, LongWords::Split), ElementsAre("漢字", "漢"));
  EXPECT_THAT(wrap_words("漢字", 0, LongWords::Split), ElementsAre("漢", "字"));
  EXPECT_THAT(wrap_words("", 5, LongWords::Keep), ElementsAre(""));
}

}  // namespace
}  // namespace rdmatop
