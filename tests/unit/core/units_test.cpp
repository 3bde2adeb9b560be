#include "core/units.hpp"

#include <gtest/gtest.h>

namespace rdmatop {
namespace {

TEST(Units, ShowThreeDigits) {
  EXPECT_EQ(format_count(1048560), "1,048,560");
  EXPECT_EQ(format_si(12400), "12.4k");
  EXPECT_EQ(format_si(999.7), "1.00k");
  EXPECT_EQ(format_bytes(65536), "64 KiB");
  EXPECT_EQ(format_bit_rate(400e9), "400 Gb/s");
  EXPECT_EQ(format_percent(0.041), "4.1%");
}

TEST(Units, NeverRoundASmallShareToZero) { EXPECT_EQ(format_percent(1e-6), "<0.01%"); }

TEST(Units, PickTheUnitOfADuration) {
  EXPECT_EQ(format_duration(12400ns), "12.4 us");
  EXPECT_EQ(format_duration(3200ms), "3.2 s");
  EXPECT_EQ(format_duration(250s), "4 min 10 s");
  EXPECT_EQ(format_duration(2h), "2 h");
  EXPECT_EQ(format_iso_time(WallTime(86400s + 250ms)), "1970-01-02T00:00:00.250Z");
}

TEST(ParseDuration, TakesSecondsOrUnits) {
  EXPECT_EQ(*parse_duration("0.5"), 500ms);
  EXPECT_EQ(*parse_duration("1h30m"), 90min);
  for (const char* text : {"", "-1", "5x", "1h30", "nan", "99999999999d"}) EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(ParseBytes, TakesBinaryPrefixes) {
  EXPECT_EQ(*parse_bytes("256M"), 256U << 20);
  EXPECT_EQ(*parse_bytes("1.5KiB"), 1536U);
  EXPECT_FALSE(parse_bytes("lots"));
}

}  // namespace
}  // namespace rdmatop
