#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "core/text.hpp"
#include "tests/support/log_in_memory.hpp"
#include "triage/hangs/pickle.hpp"
#include "triage/reading/block_reader.hpp"

namespace rdmatop::triage {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct HangFilesRead {
  std::vector<LogInput> inputs;
  std::string log_text;
  diagnosis::HangEvidence evidence;
  diagnosis::HangDiagnosis diagnosis;
  std::vector<std::uint32_t> named;
};

HangFilesRead read_hang_files(const std::vector<LogFile>& files) {
  HangFilesRead read;
  BlockReader reader(files, [](std::string_view text) { return text.size(); });
  for (Block block; reader.next(block);) read.log_text += block.text;
  read.inputs = reader.inputs();
  read.evidence = reader.take_hang_evidence();
  read.diagnosis = diagnosis::diagnose_hang(read.evidence);
  for (const diagnosis::HungRank& hung : read.diagnosis.ranks) read.named.push_back(hung.rank);
  return read;
}

std::string pickle_problem(const std::string& opcodes) {
  const Result<PlainData> data = read_pickle("\x80\x02" + opcodes);
  return data ? "" : data.error().message;
}

TEST(Pickle, PlainDataIsRead) {
  // {"a": [-2, 513, 1 << 40, True, None], "b": ("x", "x")}, as protocol 4 writes it.
  const PlainData data = *read_pickle(
      "\x80\x04\x95\0\0\0\0\0\0\0\0}\x94(\x8c\1a\x94]\x94(J\xfe\xff\xff\xffM\1\2\x8a\6\0\0\0\0\0\1\x88Ne"
      "\x8c\1b\x94\x8c\1x\x94h\4\x86\x94u."s);
  std::vector<std::optional<std::int64_t>> numbers;
  for (const PlainData::Value item : data.list(data.find(data.root, "a"))) numbers.push_back(data.integer(item));
  EXPECT_THAT(numbers, ElementsAre(-2, 513, std::int64_t{1} << 40, 1, std::nullopt));
  EXPECT_EQ(data.text(data.list(data.find(data.root, "b"))[1]), "x");
}

TEST(Pickle, WhatWouldRunCodeIsRefusedByName) {
  EXPECT_THAT(pickle_problem("cmath\nsqrt\nK\4\x85R."), HasSubstr("opcode GLOBAL at byte 2"));
  EXPECT_THAT(pickle_problem("\x8c\1a\x8c\1b\x93."), HasSubstr("STACK_GLOBAL"));
  EXPECT_THAT(pickle_problem("N)R."), HasSubstr("REDUCE"));
  EXPECT_THAT(pickle_problem("NQ."), HasSubstr("BINPERSID"));
}

TEST(Pickle, DamageIsNamed) {
  EXPECT_THAT(pickle_problem("X\xff\xff\xff\x7f."), HasSubstr("cut short"));
  EXPECT_THAT(pickle_problem("]"), HasSubstr("cut short"));
  for (const char* opcodes : {".", "h\5.", "Nr\xff\xff\xff\x7f.", "NNa.", "}(Nu.", "e.", "\xff", "N(0."})
    EXPECT_THAT(pickle_problem(opcodes), HasSubstr("damaged")) << opcodes;
}

TEST(Pickle, DepthAndExpansionAreLimited) {
  EXPECT_EQ(pickle_problem("N" + std::string(kMaxPlainDepth, '\x85') + "."), "");
  EXPECT_THAT(pickle_problem("N" + std::string(100'000, '\x85') + "."), HasSubstr("nested"));
  EXPECT_THAT(pickle_problem(std::string(100, '(')), HasSubstr("nested"));
  EXPECT_THAT(pickle_problem("]q\1h\1a."), HasSubstr("nested"));
  std::string doubling = "N";
  for (int i = 0; i < 30; ++i) doubling += "q\1h\1\x86";
  EXPECT_THAT(pickle_problem(doubling + "."), HasSubstr("expand"));
}

TEST(Pickle, AnyIntegerComesBackAndAnyShorterPickleIsRefused) {
  EXPECT_TRUE(rc::check([](std::int64_t number, const std::string& text) {
    std::string bytes = "\x80\x02}(X\1\0\0\0n\x8a\x08"s;
    for (int i = 0; i < 8; ++i) bytes += static_cast<char>(number >> (8 * i));
    const std::string kept = text.substr(0, 100);
    bytes += "\x8c\1t\x8c"s + static_cast<char>(kept.size()) + kept + "u.";
    const PlainData data = *read_pickle(bytes);
    RC_ASSERT(data.integer(data.root, "n") == number && data.text(data.root, "t") == kept);
    RC_ASSERT(!read_pickle(bytes.substr(0, *rc::gen::inRange<std::size_t>(0, bytes.size()))));
  }));
}

TEST(Dumps, TheRankComesFromThePath) {
  for (const char* path : {"nccl_trace_rank_12", "job7/_dump_12", "run3/trace12.json.gz", "rank12.pkl.bz2",
                           "job7/rank_12/dump.pkl", "trace_job7_12", "rank12_step900.json"})
    EXPECT_EQ(rank_in_path(path), 12) << path;
  for (const char* path : {"stdin", "job7/dump", "trace_1772331247"})
    EXPECT_EQ(rank_in_path(path), std::nullopt) << path;
}

constexpr std::int64_t kEntrySecond = 1'772'331'247;

std::string dump_entry(std::string_view name, int sequence, std::string_view state, int send = 0,
                       std::int64_t second = kEntrySecond, int elements = 8) {
  return fmt::format(R"({{"collective_seq_id":{},"input_sizes":[[{}]],"p2p_seq_id":{},"pg_id":0,)"
                     R"("process_group":["0","default_pg"],"profiling_name":"nccl:{}","retired":false,"state":"{}",)"
                     R"("time_created_ns":{}000000000,"timeout_ms":600000}})",
                     sequence, elements, send, name, state, second);
}

std::string json_dump(const std::vector<std::string>& entries, int enqueued, int completed) {
  return fmt::format(R"({{"entries":[{}],"pg_config":{{"0":{{"desc":"default_pg","ranks":"[0, 1, 2, 3]"}}}},)"
                     R"("pg_status":{{"0":{{"last_completed_collective":"{}","last_enqueued_collective":"{}"}}}}}})",
                     join(entries, ","), completed, enqueued);
}

std::string waiting_dump() { return json_dump({dump_entry("all_reduce", 9, "scheduled")}, 9, 8); }

/// Rank 2 has `own`.
std::vector<LogFile> four_dumps(const std::string& others, const std::string& own, const std::string& folder = "") {
  std::vector<LogFile> files;
  files.reserve(4);
  for (int rank = 0; rank < 4; ++rank)
    files.push_back(log_in_memory(fmt::format("{}rank_{}", folder, rank), rank == 2 ? own : others));
  return files;
}

TEST(Dumps, AreReadAsEvidenceAndNotAsLogs) {
  const HangFilesRead read = read_hang_files(four_dumps("\xef\xbb\xbf" + waiting_dump() + "\r\n", json_dump({}, 8, 8)));
  EXPECT_THAT(read.named, ElementsAre(2));
  EXPECT_EQ(read.diagnosis.ranks.at(0).source->file, "rank_2");
  EXPECT_EQ(read.log_text, "");
  for (const LogInput& input : read.inputs) EXPECT_TRUE(input.relevant && input.state == InputState::Read);
}

TEST(Dumps, AnotherSizeIsAnotherCall) {
  const std::string odd = json_dump({dump_entry("all_reduce", 9, "scheduled", 0, kEntrySecond, 6)}, 9, 8);
  EXPECT_EQ(read_hang_files(four_dumps(waiting_dump(), odd)).diagnosis.ranks.at(0).what,
            "called all_reduce on 6 elements as collective 9");
}

TEST(Dumps, ThoseOfPyTorch23AreRead) {
  const auto old_dump = [](int sequence, std::string_view state) {
    return fmt::format(R"({{"entries":[{{"pg_id":0,"seq_id":{},"profiling_name":"nccl:all_reduce","state":"{}"}}],)"
                       R"("version":"1.4","pg_config":{{"0":[0,1,2,3]}}}})",
                       sequence, state);
  };
  EXPECT_THAT(read_hang_files(four_dumps(old_dump(9, "scheduled"), old_dump(8, "completed"))).named, ElementsAre(2));
}

TEST(Dumps, TheSendsOfAFinishedBatchAreFinished) {
  const std::string send = dump_entry("send 0->2", 0, "scheduled", 5),
                    receive = dump_entry("recv 0<-2", 0, "scheduled", 5);
  const std::string idle = json_dump({}, 4, 4);
  for (const std::string& healthy :
       {json_dump({send, receive, dump_entry("coalesced", 0, "completed", 5)}, 5, 5), json_dump({send, receive}, 5, 5)})
    EXPECT_FALSE(read_hang_files(four_dumps(healthy, idle)).diagnosis.hung);
  const std::string stuck = json_dump({send, receive, dump_entry("coalesced", 0, "scheduled", 5)}, 5, 4);
  EXPECT_THAT(read_hang_files(four_dumps(stuck, idle)).named, ElementsAre(2));
}

TEST(Dumps, WorkThatIsNewWhenTheDumpIsWrittenIsNoHang) {
  for (const int age : {1, 600}) {
    std::vector<LogFile> files = four_dumps(waiting_dump(), json_dump({}, 8, 8));
    for (LogFile& file : files) file.modified = WallTime(std::chrono::seconds(kEntrySecond + age));
    EXPECT_EQ(read_hang_files(files).diagnosis.hung, age == 600);
  }
}

TEST(Dumps, ThoseOfAnEarlierRunAreLeftOut) {
  const auto earlier = [](int seconds) {
    return json_dump({dump_entry("all_reduce", 3, "completed", 0, kEntrySecond - seconds)}, 3, 3);
  };
  const HangFilesRead read = read_hang_files(four_dumps(waiting_dump(), earlier(86'400)));
  EXPECT_EQ(read.evidence.dumps.size(), 3);
  EXPECT_THAT(read.diagnosis.summary, HasSubstr("earlier run's: 1 dump"));

  std::vector<LogFile> files = four_dumps(earlier(900), earlier(900), "first/");
  for (const char* name : {"second/rank_0", "second/rank_1"}) files.push_back(log_in_memory(name, waiting_dump()));
  EXPECT_EQ(read_hang_files(files).evidence.dumps.size(), 2);
}

TEST(Dumps, OneThatCannotBeUsedSaysWhy) {
  const std::string dump = waiting_dump();
  const HangFilesRead read = read_hang_files({log_in_memory("rank_0", dump.substr(0, dump.size() - 9)),
                                              log_in_memory("dump", dump), log_in_memory("rank_9", dump),
                                              log_in_memory("rank_1", "\x80\x02}\x8c\x09pg_configcmath\nsqrt\ns.")});
  const char* const problems[] = {"cut short", "must end in its rank", "none of the dump's groups", "GLOBAL"};
  for (std::size_t i = 0; i < std::size(problems); ++i) {
    EXPECT_EQ(read.inputs[i].state, InputState::Unreadable);
    EXPECT_THAT(read.inputs[i].problem, HasSubstr(problems[i]));
  }
  EXPECT_THAT(read.evidence.dumps, IsEmpty());
}

/// Gives `start`, and then blanks for ever.
LogFile endless_file(const std::string& start, std::size_t& given) {
  struct Endless final : ByteStream {
    Endless(std::string bytes, std::size_t& count) : first(std::move(bytes)), total(count) {}
    Result<std::size_t> read(char* into, std::size_t size) override {
      std::fill_n(into, size, ' ');
      if (total == 0) first.copy(into, size);
      total += size;
      return size;
    }
    std::string first;
    std::size_t& total;
  };
  return {"rank_0", [start, &given]() -> Result<ByteStreamPtr> {
            return ByteStreamPtr(std::make_unique<Endless>(start, given));
          }};
}

TEST(Dumps, AnotherPickleIsNotReadAndAnOversizedDumpIsRefused) {
  std::size_t given = 0;
  const LogInput checkpoint = read_hang_files({endless_file("\x80\x04}\x8c\5model", given)}).inputs.at(0);
  EXPECT_TRUE(checkpoint.state == InputState::Binary && !checkpoint.relevant);
  EXPECT_LE(given, 64 << 10);
  given = 0;
  EXPECT_THAT(read_hang_files({endless_file("\x80\x04}\x8c\x09pg_config", given)}).inputs.at(0).problem,
              HasSubstr("larger than 128 MiB"));
}

TEST(Dumps, JsonLogsStayLogs) {
  for (const char* log : {R"({"log":"reading pg_config"})", R"({"version":1,"msg":"reading pg_config"})",
                          R"({"version":1,"msg":"pg_config",oops)", R"({"communicators":3})"}) {
    const std::string text = log + "\nnext line\n"s;
    const HangFilesRead read = read_hang_files({log_in_memory("rank_0.log", text)});
    EXPECT_EQ(read.log_text, text);
    EXPECT_TRUE(read.inputs[0].state == InputState::Read && !read.inputs[0].relevant) << log;
  }
}

TEST(Dumps, RealHangsNameTheRanksWhereFaultsWereInjected) {
  const char* data = std::getenv("RDMATOP_TEST_DATA");
  if (data == nullptr) GTEST_SKIP() << "RDMATOP_TEST_DATA names no folder of outside data";
  const auto named_in = [&](const char* folder) {
    std::vector<LogFile> files = *find_log_files({fmt::format("{}/hangs/{}", data, folder)});
    std::erase_if(files, [](const LogFile& file) { return file.name.ends_with(".log"); });
    return read_hang_files(files).named;
  };
  EXPECT_THAT(named_in("gpu_error_1st"), ElementsAre(12, 14));
  EXPECT_THAT(named_in("lock_gil_1st"), ElementsAre(9, 14));
}

std::string ras_text(std::string_view errors, std::string_view warnings) {
  return fmt::format(
      "NCCL version 2.27.3 compiled with CUDA 12.9\nCUDA runtime version 12090, driver version 12090\n\n"
      "Job summary\n===========\n\n  Nodes  Processes         GPUs  Processes     GPUs\n"
      "(total)   per node  per process    (total)  (total)\n      4          2            1          8        8\n\n"
      "Communicators... (0.01s)\n=============\n\n"
      "Group     Comms     Nodes     Ranks     Ranks     Ranks    Status  Errors\n"
      "    #  in group  per comm  per node  per comm  in group\n"
      "    0         1         4       1-2         8         8   RUNNING  MISMATCH\n\n"
      "Errors\n======\n\n{}Warnings\n========\n\n{}",
      errors, warnings);
}

std::string ras_one_behind() {
  return ras_text(
      "",
      "#0-0 (00000000000000ab) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n"
      "  7 ranks have launched up to operation 10\n"
      "  Rank 5 has launched up to operation 9 -- GPU 1 (NVML 3) managed by process 45 on node 192.0.2.3\n\n");
}

std::string ras_json_one_behind(int second) {
  std::vector<std::string> ranks;
  ranks.reserve(8);
  for (int rank = 0; rank < 8; ++rank) {
    ranks.push_back(fmt::format(R"({{"rank":{0},"host":"192.0.2.{1}","pid":4{0},"cuda_dev":{2},)"
                                R"("collective_counts":{{"Reduce":0,"AllReduce":{3}}}}})",
                                rank, rank / 2 + 1, rank % 2, rank == 5 ? 9 : 10));
  }
  return fmt::format(
      "{{\n  \"nccl_version\": \"2.29.2\",\n  \"timestamp\": \"2026-03-01 02:14:{}\",\n"
      "  \"communicators\": [{{\"hash\":\"0xab\",\"size\":8,\"ranks\":[{}],\"missing_ranks\":[]}}]\n}}\n",
      second, join(ranks, ","));
}

TEST(RasOutput, TwoReportsInAnyFormShowWhoStaysBehind) {
  const std::string text = ras_one_behind();
  std::string saved = "\xef\xbb\xbf$ ncclras\r\n";
  for (const std::string_view line : split(text, '\n')) saved += fmt::format("\x1b[1m{}\x1b[0m\r\n", line);
  for (const std::string& file : {text + text, saved + saved, ras_json_one_behind(10) + ras_json_one_behind(20),
                                  "OK\n" + ras_json_one_behind(10) + text}) {
    const HangFilesRead read = read_hang_files({log_in_memory("ras", file)});
    ASSERT_THAT(read.named, ElementsAre(5)) << file;
    EXPECT_EQ(read.diagnosis.ranks[0].host, "192.0.2.3");
    EXPECT_TRUE(read.inputs[0].relevant && read.inputs[0].state == InputState::Read);
  }
  const HangFilesRead once = read_hang_files({log_in_memory("ras", text)});
  EXPECT_FALSE(once.diagnosis.hung);
  EXPECT_EQ(once.log_text, "");
  EXPECT_FALSE(read_hang_files({log_in_memory("ras", ras_text("", "") + ras_text("", ""))}).diagnosis.hung);
}

TEST(RasOutput, ADeadProcessIsFoundInEachLayout) {
  const std::string start =
      "DEAD\n  1 job process is considered dead (unreachable via the RAS network)\n"
      "  Process 45 on node 2001:db8::3 managing GPU 1\n\n"
      "#0-0 (00000000000000ab) INCOMPLETE\n  Missing communicator data from 1 rank\n";
  for (const char* rank :
       {"  The missing rank: 5\n\n", "  Rank 5 -- GPU 1 managed by process 45 on node 2001:db8::3\n\n"}) {
    const HangFilesRead read = read_hang_files({log_in_memory("ras", ras_text(start + rank, ""))});
    ASSERT_THAT(read.named, ElementsAre(5));
    EXPECT_EQ(read.diagnosis.ranks[0].host, "2001:db8::3");
    EXPECT_EQ(read.diagnosis.ranks[0].confidence, Confidence::High);
    EXPECT_EQ(cited(*read.diagnosis.ranks[0].source), "ras:23");
  }
}

TEST(RasOutput, ALogThatStartsWithAReportIsStillReadAsALog) {
  const std::string text = ras_one_behind() + "node1:7:7 [0] NCCL WARN Cuda failure\n";
  const HangFilesRead read = read_hang_files({log_in_memory("job.log", text)});
  EXPECT_EQ(read.log_text, text);
  EXPECT_EQ(read.evidence.ras.size(), 1);
}

TEST(RasOutput, AReportThatIsCutShortLeavesTheEarlierOnes) {
  for (const std::string& report : {ras_one_behind(), ras_json_one_behind(10)}) {
    const HangFilesRead read = read_hang_files({log_in_memory("ras", report + report.substr(0, 300))});
    EXPECT_EQ(read.inputs[0].state, InputState::Partial);
    EXPECT_THAT(read.inputs[0].problem, HasSubstr("cut short"));
    EXPECT_EQ(read.evidence.ras.size(), 1);
  }
}

}  // namespace
}  // namespace rdmatop::triage
