#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "core/text.hpp"
#include "tests/unit/tui/test_view.hpp"
#include "tui/demand.hpp"
#include "tui/pages/cells.hpp"

namespace rdmatop::tui {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(Drawing, ClipsWithAnEllipsisAndSpellsOutControlCharacters) {
  Canvas canvas(8, 2);
  Region(canvas).put(0, 0, {{"a\x1b[2Jb"}});
  Region(canvas).put(2, 1, {{"fits", Tone::Dim}, {"ok"}});
  EXPECT_EQ(text_of(canvas), "a\\x1b[2…\n  fitsok\n");
}

TEST(Drawing, AWideCharacterTakesTwoCellsAndIsNeverCutInHalf) {
  Canvas canvas(4, 3);
  Region(canvas).put(0, 0, {{"漢字"}});
  Region(canvas).put(0, 1, {{"漢字a"}});
  Region(canvas).put(1, 2, {{"漢字"}});
  EXPECT_EQ(text_of(canvas), "漢字\n漢 …\n 漢…\n");
}

TEST(Drawing, ALimitIsColouredByTheThresholdsInForce) {
  const analysis::Limit half{.used = 50, .max = 100};
  EXPECT_EQ(describe(half, {}).tone, Tone::Plain);
  EXPECT_EQ(describe(half, {.ceiling_warning = 0.4}).tone, Tone::Warning);
  EXPECT_EQ(describe(half, {.ceiling_warning = 0.4, .ceiling_critical = 0.5}).tone, Tone::Critical);
  EXPECT_EQ(limit_cell(&half, {}).front().text, "50%");
  EXPECT_EQ(limit_cell(&half, {.ceiling_warning = 0.4}).front().text, "device 50%");
}

TEST(Drawing, WrappingKeepsEveryLetterWithinTheWidth) {
  EXPECT_TRUE(rc::check([](const std::string& text) {
    const int width = *rc::gen::inRange(8, 40);
    std::string joined;
    for (const Line& line : wrap({{{"lead "}, {text}}}, width)) {
      RC_ASSERT(width_of(line) <= width);
      joined += line.back().text;
    }
    std::string expected = printable(text);
    std::erase(joined, ' ');
    std::erase(expected, ' ');
    RC_ASSERT(joined == expected);
  }));
}

TEST(Peers, HaveATabOnlyWhileTracingAndAllTabsFitTheNarrowestTerminal) {
  EXPECT_THAT(TestView().screen(), Not(HasSubstr("Peers")));
  Snapshot snapshot = story::snapshot_at({}, 0);
  snapshot.trace = Trace{.lost = 3};
  const auto path = std::make_shared<QpPath>(QpPath{.gid = Gid::parse("10.0.0.2"), .host = "gpu2"});
  snapshot.devices[0].traced_qps = std::make_shared<QpTable>(QpTable{.qps = {{.qpn = 900, .pid = 7, .path = path}}});
  TestView view(snapshot);
  view.type(U"8");
  for (int width = kMinWidth; width < 90; ++width) {
    EXPECT_THAT(view.screen(width, 24), HasSubstr("8 Peers")) << width;
    EXPECT_THAT(view.screen(width, 24), ContainsRegex("10.0.0.2 +gpu2 +1")) << width;
  }
  EXPECT_THAT(view.screen(), HasSubstr("lost 3 events"));
}

TEST(Keys, NoSequenceAtAnySizeBreaksTheViewOrDrawsAGlyphWithoutAnAsciiStandIn) {
  const std::u32string keys = U"12345678vdjkgGJK/<>sSb pw+-rnN.,[]?x\n\t\x1b\x7f";
  EXPECT_TRUE(rc::check([&] {
    const story::Shape shape{.devices = *rc::gen::inRange(1, 5), .failed_qp = true};
    Snapshot first = story::snapshot_at(shape, story::kLossFrom);
    first.devices[0].owners.pop_back();
    TestView view(first);
    for (const Key pressed : *rc::gen::resize(25, rc::gen::container<std::vector<Key>>(rc::gen::elementOf(keys)))) {
      press(view.model, pressed);
      if (pressed == 'x') view.show({first.taken_at + 1s, first.wall_time + 1s, first.host});
      Canvas canvas(*rc::gen::resize(100, rc::gen::inRange(0, 220)), *rc::gen::resize(100, rc::gen::inRange(0, 45)));
      draw_window(canvas, view.model, {});
      demand_of(view.model, kDefaultSlowSweep);
      int strange = 0;
      for (int y = 0; y < canvas.height(); ++y) {
        for (const Cell& cell : canvas.row(y)) strange += cell.glyph != '?' && ascii_for(cell.glyph) == '?' ? 1 : 0;
      }
      RC_ASSERT(strange == 0);
    }
  }));
}

TEST(Overview, RatesAreUnknownUntilTheSecondSample) {
  TestView view(story::snapshot_at({}, 0));
  EXPECT_THAT(view.screen(80, 24), ContainsRegex("mlx5_0:1 +ACTIVE +400G +- +- "));
  EXPECT_THAT(view.screen(80, 24), Not(HasSubstr("Nothing wrong")));
  view.show(story::snapshot_at({}, 1));
  EXPECT_THAT(view.screen(80, 24), ContainsRegex("mlx5_0:1 +ACTIVE +400G +40G +1.25M "));
  view.type(U"b");
  EXPECT_THAT(view.screen(80, 24), ContainsRegex("mlx5_0:1 +ACTIVE +400G +5G +1.25M "));
}

TEST(Overview, AStaleDeviceAndAnEstimatedCountLookIt) {
  TestView view;
  Snapshot next = story::snapshot_at({}, 2);
  next.devices[1].stale = true;
  next.devices[0].owners[0].exact = false;
  view.show(next);
  EXPECT_THAT(view.screen(), ContainsRegex("mlx5_1:1 .*STALE +400G +- +- "));
  EXPECT_THAT(view.screen(), ContainsRegex("python3 [^\n]* ~16 "));
}

TEST(Overview, FindingsOfOneKindAreFoldedSoThatAnotherKindStillShows) {
  const story::Shape shape{.devices = 12, .failed_qp = true};
  TestView view(shape);
  Snapshot next = story::snapshot_at(shape, 2);
  for (int i = 2; i < 12; ++i) next.devices[i].ports[0].state = PortState::Down;
  view.show(next);
  EXPECT_THAT(view.screen(80, 24), ContainsRegex("1 of 10 similar] mlx5_2.*Next .*error state"));
}

TEST(Overview, ASourceThatHasFallenSilentIsNotCalledLive) {
  TestView view;
  Canvas canvas(80, 24);
  draw_window(canvas, view.model, {.overdue_by = 7s});
  EXPECT_THAT(text_of(canvas), testing::AllOf(HasSubstr("STALE for 7 s"), Not(HasSubstr("LIVE"))));
}

TEST(Graphs, ASnapshotBroughtForwardForQpsAddsNoPoint) {
  TestView view;
  Snapshot early = story::snapshot_at({}, 1);
  early.taken_at += 100ms;
  view.show(early);
  EXPECT_EQ(view.model.input().frame.host.size(), 2);
}

TEST(Settings, ShowANarrowPcieLinkAndAdaptiveRoutingOnceItIsRead) {
  TestView view;
  view.type(U"2v");
  EXPECT_THAT(view.screen(), ContainsRegex("adaptive routing +not read; --registers"));
  Snapshot next = story::snapshot_at({}, 2);
  next.devices[0].pci = {
      .address = "0000:1a:00.0", .gigatransfers = 32, .max_gigatransfers = 32, .width = 8, .max_width = 16};
  next.devices[0].routing = RoutingState{AdaptiveRouting::On};
  view.show(next);
  EXPECT_THAT(view.screen(), ContainsRegex("adaptive routing +on .*32 GT/s x8, below the maximum of 32 GT/s x16"));
}

TEST(Selection, StaysOnItsRowAsRowsMoveAndReturnsAfterAFilter) {
  TestView view({.devices = 12});
  view.type(U"jj");
  const std::size_t before = view.model.state().cursor().index;
  view.type(U"S");
  EXPECT_NE(view.model.state().cursor().index, before);
  EXPECT_EQ(view.model.selected()->device, "mlx5_2");
  view.type(U"/_11\n");
  EXPECT_EQ(view.model.selected()->device, "mlx5_11");
  view.type(U"\x1b");
  EXPECT_EQ(view.model.selected()->device, "mlx5_2");
}

TEST(Sorting, PutsUnknownValuesLastInBothDirections) {
  TestView view;
  view.type(U"4sssss");
  ASSERT_EQ(view.model.listing().heading(*view.model.state().cursor().sort_column).title, "REMOTE");
  for (const char32_t* keys : {U"G", U"SG"}) {
    view.type(keys);
    EXPECT_EQ(view.model.selected()->number, story::kFirstQpn + 3);
  }
}

TEST(Sorting, ComparesWholeNamesInNaturalOrderAndPutsEmptyCellsLast) {
  const Table<std::string> table{
      {{{"NAME"}, [](const std::string& row, const CellContext&) { return text_cell(row); }}},
      [](const std::string& row) { return Subject{.name = row}; }};
  Listing listing(table, {"python3.10", "", "python3.9", "python3.11"});
  const TestView view;
  const auto sorted = [&](bool descending) {
    listing.arrange({.sort_column = 0, .descending = descending}, view.model.input());
    std::vector<std::string> names(listing.size());
    for (std::size_t i = 0; i < listing.size(); ++i) names[i] = listing.subject(i).name;
    return names;
  };
  EXPECT_THAT(sorted(false), testing::ElementsAre("python3.9", "python3.10", "python3.11", ""));
  EXPECT_THAT(sorted(true), testing::ElementsAre("python3.11", "python3.10", "python3.9", ""));
}

TEST(Qps, FailedOnesComeFirstAndAreMarkedWithoutColour) {
  TestView view({.failed_qp = true});
  view.type(U"4");
  EXPECT_EQ(view.model.selected()->number, story::kFirstQpn + 19);
  EXPECT_THAT(view.screen(), ContainsRegex("119 +RC +✗ ERR"));
}

TEST(Qps, AWatchedQpShowsItsPacketRateAcrossAPsnWrapAndNoneForARewind) {
  TestView view;
  view.type(U"4/ 110\n");
  const auto table = story::qp_table({}, 1);
  int second = 2;
  const auto watch = [&](std::uint32_t psn) {
    Snapshot next = story::snapshot_at({}, second++, table);
    next.devices[0].watched_qps = {table->qps[10]};
    next.devices[0].watched_qps[0].send_psn = psn;
    view.show(next);
    return view.screen();
  };
  EXPECT_THAT(watch(0xffff00), ContainsRegex(" 16776960 +- "));
  EXPECT_THAT(watch(44), ContainsRegex(" 44 +300 "));
  EXPECT_THAT(watch(40), ContainsRegex(" 40 +0 "));
}

TEST(Demand, WatchesTheVisibleQpsAndOnlyWhileTheyAreVisible) {
  TestView view({.qps = 500});
  view.screen(80, 24);
  EXPECT_EQ(demand_of(view.model, 0).qp_listing, QpListing::None);
  view.type(U"4G");
  const std::string screen = view.screen(80, 24);
  const Demand looking = demand_of(view.model, 0);
  ASSERT_EQ(looking.watched_qps.size(), view.model.state().cursor().viewport.rows);
  for (const QpKey& qp : looking.watched_qps) EXPECT_THAT(screen, HasSubstr(" " + std::to_string(qp.qpn) + " "));
  EXPECT_EQ(looking.qp_queries_per_second, kDefaultSlowSweep);
  view.type(U"1");
  EXPECT_EQ(demand_of(view.model, kDefaultSlowSweep), opening_demand(1s, kDefaultSlowSweep));
}

TEST(Demand, SweepsFastOnlyWhileTheOpenListIsBehind) {
  Snapshot behind = story::snapshot_at({}, 0);
  behind.devices[0].resources[ResourceKind::Qp].used = 5000;
  TestView view(behind);
  EXPECT_EQ(demand_of(view.model, kDefaultSlowSweep).qp_queries_per_second, kDefaultSlowSweep);
  view.type(U"4");
  EXPECT_EQ(demand_of(view.model, kDefaultSlowSweep).qp_queries_per_second, kFastSweep);
  EXPECT_THAT(view.screen(), HasSubstr("20 of this host's 5,000 QPs listed"));
}

TEST(Pause, HoldsTheFrameAndResumesAtTheNewest) {
  TestView view;
  view.type(U" ");
  view.show(story::snapshot_at({}, 2));
  EXPECT_EQ(view.model.input().frame.host.size(), 2);
  view.type(U" ");
  EXPECT_EQ(view.model.input().frame.host.size(), 3);
}

TEST(Probes, AFailedCheckLeadsTheMatrixWithItsCauseAndNextStep) {
  TestView view;
  view.type(U"6r");
  EXPECT_EQ(view.model.state().actions.probe->device, "mlx5_0");
  Snapshot next = story::snapshot_at({}, 2);
  ProbeResult failed{Transport::Uc, "write", ProbeStatus::Fail, "mlx5_0"};
  failed.detail = "nothing arrived";
  failed.next = {"ip link show eth0"};
  next.probes = std::make_shared<ProbeRun>(
      ProbeRun{.serial = 1, .results = {{Transport::Rc, "send", ProbeStatus::Pass, "mlx5_0"}, failed}});
  view.show(next);
  EXPECT_THAT(view.screen(), ContainsRegex("write +✗ FAIL *\n send +✓ pass.*nothing arrived.*ip link show eth0"));
  view.type(U"J");
  EXPECT_THAT(view.screen(), HasSubstr("Not probed yet"));
}

}  // namespace
}  // namespace rdmatop::tui
