#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <filesystem>
#include <fstream>

#include "collector/recording/format.hpp"
#include "collector/recording/frames.hpp"
#include "collector/recording/history.hpp"
#include "collector/recording/reader.hpp"
#include "collector/recording/seek.hpp"
#include "collector/recording/writer.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

struct TemporaryFolder {
  std::string path = ::testing::TempDir() + "rdmatop-XXXXXX";
  TemporaryFolder() { EXPECT_NE(::mkdtemp(path.data()), nullptr); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }
};

Snapshot sample_at(int second, std::shared_ptr<const QpTable> qps = nullptr) {
  Device device{.name = "mlx5_0", .qp_table = std::move(qps)};
  device.ports.push_back(
      {.gids = std::vector<GidEntry>(),
       .counters = {{.name = "a", .value = kUnlimited - second}, {.name = "b", .problem = ReadProblem::Refused}}});
  device.owners.push_back({.process = {.pid = 7, .command = "\"wall_time_ns\":1,\n\"qp_list\":"}});
  return {.taken_at = MonoTime(second * 1s), .wall_time = WallTime(second * 1s), .devices = {device}};
}

/// The bytes of a recording of `samples`, and its size after each.
std::pair<std::string, std::vector<std::size_t>> recorded(const std::vector<Snapshot>& samples,
                                                          RecordingFormat format = RecordingFormat::Lines) {
  const TemporaryFolder folder;
  auto writer = RecordingWriter::create(folder.path + "/r", format);
  std::vector<std::size_t> ends;
  for (const Snapshot& sample : samples) {
    EXPECT_TRUE(writer->append(sample));
    ends.push_back(writer->bytes());
  }
  return {*read_file(folder.path + "/r"), ends};
}

TEST(Recordings, KeepEachTracedPathOnceAndWriteAnUnchangedListOnce) {
  const auto path = std::make_shared<QpPath>(QpPath{.gid = Gid::parse("10.0.0.2"), .host = "gpu2", .timeout = 0});
  const auto listed = std::make_shared<QpTable>(QpTable{.qps = {{.qpn = 2}}});
  Snapshot sample = sample_at(5, listed);
  sample.devices[0].traced_qps =
      std::make_shared<QpTable>(QpTable{.qps = {{.qpn = 2, .path = path}, {.qpn = 3}, {.qpn = 4, .path = path}}});
  const auto [bytes, ends] = recorded({sample, sample});
  const SnapshotPtr back = *open_recording_bytes(bytes, "r")->recording->at(1);
  const std::vector<Qp>& qps = back->devices.at(0).traced_qps->qps;
  EXPECT_EQ(*qps.at(0).path, *path);
  EXPECT_EQ(qps.at(1).path, nullptr);
  EXPECT_EQ(qps.at(2).path, qps.at(0).path);
  EXPECT_EQ(back->devices.at(0).qp_table->qps, listed->qps);
  EXPECT_LT(ends[1] - ends[0], ends[0] - 100);
}

TEST(Recordings, KeepUnknownApartFromZeroAndEmpty) {
  const auto opened = open_recording_bytes(recorded({sample_at(5)}).first, "r");
  const SnapshotPtr back = *opened->recording->at(0);
  const Port& port = back->devices.at(0).ports.at(0);
  EXPECT_EQ(opened->recording->time_at(0), WallTime(5s));
  EXPECT_EQ(port.counters.at(0).value, kUnlimited - 5);
  EXPECT_FALSE(port.counters.at(1).value);
  EXPECT_EQ(port.counters.at(1).problem, ReadProblem::Refused);
  EXPECT_TRUE(port.gids && port.gids->empty());
  EXPECT_FALSE(back->host.kernel_events);
  EXPECT_EQ(sample_line(*back, {}), sample_line(sample_at(5), {}));
}

TEST(Recordings, WriteAQpListOnlyWhenItChanges) {
  QpTable table{.qps = {{1, 1, QpType::Gsi, QpState::Rts, {}, 0, {}, {}, {}, "ib_core"}, {.qpn = 9, .pid = 7}}};
  const auto first = std::make_shared<const QpTable>(table);
  table.qps.pop_back();
  const auto [bytes, ends] = recorded({sample_at(1, first), sample_at(2, std::make_shared<const QpTable>(*first)),
                                       sample_at(3, std::make_shared<const QpTable>(table))});
  int lists = 0;
  ASSERT_TRUE(scan_lines(bytes, [&](std::string_view line, std::string_view) {
    lists += line.starts_with("{\"qp_list\"") ? 1 : 0;
    return Status();
  }));
  EXPECT_EQ(lists, 2);
  const auto recording = open_recording_bytes(bytes, "r")->recording;
  EXPECT_EQ((*recording->at(1))->devices[0].qp_table->qps, first->qps);
  EXPECT_EQ((*recording->at(2))->devices[0].qp_table->qps, table.qps);
}

TEST(Recordings, CutAtAnyByteKeepEveryWholeSample) {
  const auto [bytes, ends] = recorded({sample_at(1), sample_at(2), sample_at(3)});
  for (std::size_t cut = ends[0]; cut <= bytes.size(); ++cut) {
    const auto opened = open_recording_bytes(bytes.substr(0, cut), "r");
    const auto whole = static_cast<std::size_t>(std::upper_bound(ends.begin(), ends.end(), cut) - ends.begin());
    ASSERT_TRUE(opened) << cut;
    ASSERT_GE(opened->recording->size(), whole) << cut;
    ASSERT_TRUE(opened->recording->at(opened->recording->size() - 1)) << cut;
  }
}

RC_GTEST_PROP(Recordings, WithADamagedByteLoseOnlyThatSampleAndNeverMisreadIt, ()) {
  static const auto made = recorded({sample_at(1), sample_at(2), sample_at(3)});
  std::string bytes = made.first;
  char& hit = bytes[*rc::gen::inRange(made.second[0], made.second[1])];
  hit = static_cast<char>(hit ^ *rc::gen::inRange(1, 256));
  const auto opened = open_recording_bytes(bytes, "r");
  RC_ASSERT(opened->recording->time_at(opened->recording->size() - 1) == WallTime(3s));
  // If only the frame's checksum flag is hit, the sample is intact, and its checksum is reported as a damaged part.
  RC_ASSERT(opened->recording->size() == 3U || (opened->recording->size() == 2U && opened->warnings.size() == 1U));
  for (std::size_t i = 0; i < opened->recording->size(); ++i) {
    const auto second = static_cast<int>(to_unix_seconds(opened->recording->time_at(i)));
    RC_ASSERT(sample_line(**opened->recording->at(i), {}) == sample_line(sample_at(second), {}));
  }
}

std::string line_of(const Snapshot& snapshot) { return sample_line(snapshot, {}); }

/// Its text has digits, quotes and backslashes, which must not be taken for numbers.
Snapshot random_sample(int second, const Snapshot& before) {
  Snapshot sample = *rc::gen::inRange(0, 6) == 0 ? sample_at(second) : before;
  sample.wall_time = WallTime(*rc::gen::inRange(0, 1000) * 1ms + second * 1s);
  Port& port = sample.devices[0].ports[0];
  const auto sometimes = [] { return *rc::gen::resize(100, rc::gen::inRange(0, 8)) == 0; };
  port.counters[0].value = *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
  port.counters[0].read_at = MonoTime(*rc::gen::inRange(0, 100'000) * 1ms);
  if (sometimes()) port.counters[1].value = *rc::gen::arbitrary<std::uint8_t>();
  if (sometimes()) port.state = *rc::gen::element(PortState::Down, PortState::Active);
  if (sometimes()) sample.host.name = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("1-\"\\,:]e.")));
  if (sometimes()) {
    const auto read_at = MonoTime(Duration(*rc::gen::inRange(0, 1'000'000)));
    port.read_cables =
        std::make_shared<std::vector<Cable>>(1, Cable{.read_at = read_at, .module = Module{.celsius = -3.0}});
  }
  if (sometimes()) {
    sample.devices[0].traced_qps = std::make_shared<QpTable>(
        QpTable{.qps = {{.qpn = *rc::gen::inRange(2U, 5U)}}, .newest_read_at = MonoTime(second * 1s)});
  }
  return sample;
}

RC_GTEST_PROP(Differences, GiveEverySampleBackInAnyOrder, ()) {
  std::vector<Snapshot> samples;
  for (int second = 1; second <= 24; ++second)
    samples.push_back(random_sample(second, samples.empty() ? sample_at(0) : samples.back()));
  const auto recording = open_recording_bytes(recorded(samples, RecordingFormat::Differences).first, "r")->recording;
  RC_ASSERT(recording->size() == samples.size());
  std::vector<std::pair<std::size_t, SnapshotPtr>> read;
  for (std::size_t i = 0; i < 2 * samples.size(); ++i) {
    const std::size_t index =
        i < samples.size() ? i : *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, samples.size()));
    read.emplace_back(index, *recording->at(index));
  }
  // Afterwards, since a later sample must not change one that was handed out.
  for (const auto& [index, back] : read) {
    RC_ASSERT(line_of(*back) == line_of(samples[index]));
    RC_ASSERT(recording->time_at(index) == back->wall_time);
    if (const auto& table = samples[index].devices[0].traced_qps)
      RC_ASSERT(back->devices[0].traced_qps->qps == table->qps);
  }
}

TEST(Differences, RoundEachTimeAlikeInLinesAndBetweenThem) {
  std::vector<Snapshot> samples(3, sample_at(1));
  for (Snapshot& sample : samples) sample.devices[0].read_at = MonoTime(5ms + 999us);
  samples[1].taken_at += 1s;
  samples[2].host.name = "changed";
  const auto recording = open_recording_bytes(recorded(samples, RecordingFormat::Differences).first, "r")->recording;
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ((*recording->at(i))->devices[0].read_at, MonoTime(5ms));
    EXPECT_EQ(recording->repeats(i), i == 1);
  }
}

TEST(Differences, FollowTheLineOfAnotherRelease) {
  const std::string line =
      R"({"later":[7,-1,2.5,"8"],"taken_at_ns":3000000,"wall_time_ns":1000000,"host":{"max_map_count":9}})";
  // Numbers 0 and 3 change by 1 and by -2, and the times 1 and 2 by 4 and by 5 ms.
  const std::string differences{4, 0, 1, 1, 0, 8, 2, 2, 3};
  const std::string bytes =
      history_header() + collector::bytes_of(Record{RecordKind::FirstLine, WallTime(1ms), compress_frame(line)}) +
      collector::bytes_of(Record{RecordKind::Differences, WallTime(6ms), compress_frame(differences)});
  const SnapshotPtr back = *open_recording_bytes(bytes, "r")->recording->at(1);
  EXPECT_EQ(back->taken_at, MonoTime(7ms));
  EXPECT_EQ(back->wall_time, WallTime(6ms));
  EXPECT_EQ(back->host.max_map_count, 7U);
}

TEST(Differences, CutAtAnyByteKeepEveryWholeSample) {
  const auto [bytes, ends] = recorded({sample_at(1), sample_at(2), sample_at(3)}, RecordingFormat::Differences);
  for (std::size_t cut = ends[0]; cut <= bytes.size(); ++cut) {
    const auto opened = open_recording_bytes(bytes.substr(0, cut), "r");
    const auto whole = std::ranges::upper_bound(ends, cut) - ends.begin();
    ASSERT_EQ(std::ssize(*opened->recording), whole) << cut;
    ASSERT_EQ(line_of(**opened->recording->at(whole - 1)), line_of(sample_at(static_cast<int>(whole))));
    ASSERT_EQ(opened->warnings.empty(), std::ranges::count(ends, cut) == 1);
  }
}

RC_GTEST_PROP(Differences, WithADamagedByteLoseAtMostFiveMinutesAndNeverMisread, ()) {
  static const auto made = [] {
    std::vector<Snapshot> samples;
    for (int second = 1; second <= 320; ++second) samples.push_back(sample_at(second));
    return recorded(samples, RecordingFormat::Differences);
  }();
  std::string bytes = made.first;
  const std::size_t place = *rc::gen::resize(100, rc::gen::inRange(history_header().size(), made.second[299]));
  bytes[place] = static_cast<char>(bytes[place] ^ *rc::gen::inRange(1, 256));
  const auto opened = open_recording_bytes(bytes, "r");
  const auto before = std::ranges::upper_bound(made.second, place) - made.second.begin();
  RC_ASSERT(std::ssize(*opened->recording) == before + 20);
  RC_ASSERT(opened->warnings.size() == 1U);
  for (std::size_t i = std::max<std::ptrdiff_t>(before - 2, 0); i < opened->recording->size(); i += 3) {
    const auto second = static_cast<int>(to_unix_seconds(opened->recording->time_at(i)));
    RC_ASSERT(line_of(**opened->recording->at(i)) == line_of(sample_at(second)));
  }
}

TEST(History, StaysUnderItsSizeAcrossRestartsAndLeavesOtherFilesAlone) {
  constexpr std::uint64_t kSize = 16 << 10;
  const TemporaryFolder folder;
  ASSERT_TRUE(RecordingWriter::create(folder.path + "/mine.jsonl.zst"));
  for (int second = 0; second < 600;) {
    auto history = History::open(folder.path, kSize);
    EXPECT_FALSE(History::open(folder.path, kSize)) << "a second writer";
    for (const int end = second + 200; second < end; ++second) ASSERT_TRUE(history->append(sample_at(second)));
  }
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path)) bytes += entry.file_size();
  EXPECT_LE(bytes, kSize + 64);
  EXPECT_GE(bytes, kSize * 3 / 4);
  EXPECT_TRUE(path_exists(folder.path + "/mine.jsonl.zst"));

  const auto recording = open_recording(folder.path, {.from_before_end = 20s})->recording;
  ASSERT_EQ(recording->size(), 21U);
  for (std::size_t i = 0; i < 21; ++i) EXPECT_EQ(recording->time_at(i), WallTime(579s + i * 1s));
  EXPECT_EQ(open_recording(folder.path, {.from = WallTime(1h)}).error().errno_value, ENODATA);
}

RC_GTEST_PROP(Recordings, OneSampleIsFoundInAHistoryOfLargeFiles, ()) {
  constexpr int kSamples = 4000;
  static const TemporaryFolder folder;
  static const bool written = [] {
    auto history = History::open(folder.path, 512 << 10);
    for (int second = 1; second <= kSamples; ++second) EXPECT_TRUE(history->append(sample_at(2 * second)));
    // As a service leaves it that was killed as it started.
    std::ofstream(folder.path + "/rdmatop-history-00000099.jsonl.zst").flush();
    return recording_files(folder.path)->size() > 3;
  }();
  RC_ASSERT(written);
  const int second = *rc::gen::resize(100, rc::gen::inRange(-200, 2 * kSamples + 200));
  const WallTime expected(std::clamp(second / 2, 1, kSamples) * 2s);
  RC_ASSERT((*read_sample_at(folder.path, WallTime(second * 1s)))->wall_time == expected);
}

}  // namespace
}  // namespace rdmatop::collector
