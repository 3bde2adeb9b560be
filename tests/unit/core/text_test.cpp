#include "core/text.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace rdmatop {
namespace {

TEST(NaturalOrder, PutsMlx5_2BeforeMlx5_10) {
  std::vector<std::string> devices{"mlx5_10", "mlx5_bond_0", "mlx5_2", "mlx4_11", "mlx5_1"};
  std::sort(devices.begin(), devices.end(), natural_less);
  EXPECT_EQ(join(devices, " "), "mlx4_11 mlx5_1 mlx5_2 mlx5_10 mlx5_bond_0");
}

RC_GTEST_PROP(NaturalOrder, IsAStrictTotalOrder, ()) {
  const auto name = rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string("a_-019"))));
  const std::string a = *name, b = *name, c = *name;
  RC_ASSERT(int{natural_less(a, b)} + int{natural_less(b, a)} + int{a == b} == 1);
  if (natural_less(a, b) && natural_less(b, c)) RC_ASSERT(natural_less(a, c));
}

TEST(Printable, SpellsOutEscapeCodesAndKeepsOtherScripts) {
  EXPECT_EQ(printable("a\x1b[2Jb\n"), "a\\x1b[2Jb\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("\xc0\xaf\xff"), "\\xc0\\xaf\\xff");
  EXPECT_EQ(printable("训练 é"), "训练 é");
}

RC_GTEST_PROP(Printable, LeavesNoControlCharacterAndIsStable, (const std::string& text)) {
  const std::string safe = printable(text);
  RC_ASSERT(std::none_of(safe.begin(), safe.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; }));
  RC_ASSERT(printable(safe) == safe);
}

TEST(ShellQuote, QuotesOnlyWhatAShellWouldRead) {
  EXPECT_EQ(shell_quote("node-17.example:22"), "node-17.example:22");
  EXPECT_EQ(shell_quote("a b;$(x)"), "'a b;$(x)'");
  EXPECT_EQ(shell_quote("it's"), "'it'\\''s'");
  EXPECT_EQ(shell_quote(""), "''");
}

RC_GTEST_PROP(ParseUnsigned, ReadsBackEveryNumberAndNothingAfterIt, (std::uint64_t value)) {
  RC_ASSERT(parse_unsigned(std::to_string(value)).value() == value);
  RC_ASSERT(!parse_unsigned(std::to_string(value) + " x").has_value());
}

TEST(ParseUnsigned, RefusesWhatIsNoCount) {
  for (const char* text : {"", "-1", "N/A (no PMA)", "18446744073709551616", "0x", "1.5"}) {
    EXPECT_FALSE(parse_unsigned(text)) << text;
  }
}

TEST(ClosestName, SuggestsOnlyNearMisses) {
  EXPECT_EQ(closest_name("pakcet_loss", {"link_down", "packet_loss"}), "packet_loss");
  EXPECT_FALSE(closest_name("banana", {"link_down", "packet_loss"}));
}

}  // namespace
}  // namespace rdmatop
