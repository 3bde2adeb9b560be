#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>

#include "analysis/analyzer.hpp"
#include "core/probe_result.hpp"
#include "core/text.hpp"
#include "exporters/http/server.hpp"
#include "exporters/prometheus/renderer.hpp"

namespace rdmatop::exporters {
namespace {

using testing::HasSubstr;
using testing::Not;

class Metrics : public testing::Test {
 protected:
  Metrics() {
    snapshot.devices.push_back({.name = "d", .driver = "mlx5", .ports = {Port{.state = PortState::Active}}});
  }

  Device& device() { return snapshot.devices.front(); }
  Port& port() { return device().ports.front(); }

  void add_process(int pid, std::uint64_t qps, std::string job = {}, std::string command = "train") {
    Owner owner{.process = {.pid = pid, .command = std::move(command)}, .qps = qps, .mr_bytes = 10};
    if (!job.empty()) owner.process.job = Job{JobKind::Slurm, std::move(job)};
    device().owners.push_back(owner);
  }

  void finish_probes(std::vector<ProbeResult> results) {
    const std::uint64_t serial = snapshot.probes ? snapshot.probes->serial + 1 : 1;
    snapshot.probes = std::make_shared<ProbeRun>(ProbeRun{.serial = serial, .results = std::move(results)});
  }

  std::string render(std::optional<std::vector<Finding>> findings = {}) {
    snapshot.taken_at += 1s;
    analysis::Assessment assessment = *analyzer.update(std::make_shared<Snapshot>(snapshot));
    if (findings) assessment.findings = *findings;
    return renderer.render(assessment);
  }

  /// The page's lines of one family.
  static std::vector<std::string> lines_of(const std::string& page, std::string_view name) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(page, '\n')) {
      if (line.starts_with(name)) lines.emplace_back(line.substr(name.size()));
    }
    return lines;
  }

  static std::optional<double> value_of(const std::string& page, std::string_view name) {
    const std::vector<std::string> lines = lines_of(page, name);
    return lines.size() == 1 ? parse_double(words(lines.front()).back()) : std::nullopt;
  }

  Snapshot snapshot;
  analysis::Analyzer analyzer;
  MetricsRenderer renderer{{.top = 2}};
};

TEST_F(Metrics, OwnersAndJobsBeyondTheTopAreSummed) {
  add_process(1, 50, "7");
  add_process(2, 40, "8");
  add_process(3, 30, "9");
  add_process(4, 25, "9");
  const std::string page = render();
  EXPECT_THAT(lines_of(page, "rdma_owner_qps"),
              testing::ElementsAre(R"({device="d",kind="process",pid="1",command="train",job_id="slurm:7"} 50)",
                                   R"({device="d",kind="process",pid="2",command="train",job_id="slurm:8"} 40)",
                                   R"({device="d",kind="other"} 55)"));
  EXPECT_THAT(lines_of(page, "rdma_job_qps"),
              testing::ElementsAre(R"({device="d",job_id="slurm:9"} 55)", R"({device="d",job_id="slurm:7"} 50)",
                                   R"({device="d",job_id="other"} 40)"));
}

TEST_F(Metrics, UnknownOwnersShareOneSeriesAndAPartlyUnknownSumIsAbsent) {
  device().owners = {{.kind = OwnerKind::Unknown, .qps = 3, .mr_bytes = 5}, {.kind = OwnerKind::Unknown, .qps = 4}};
  const std::string page = render();
  EXPECT_THAT(lines_of(page, "rdma_owner_qps"), testing::ElementsAre(R"({device="d",kind="unknown"} 7)"));
  EXPECT_THAT(page, Not(HasSubstr("rdma_owner_mr_bytes")));
}

TEST_F(Metrics, NoProcessNameAddsALineOrAControlCharacter) {
  add_process(1, 1);
  const std::size_t lines = split(render(), '\n').size();
  EXPECT_TRUE(rc::check([&](const std::string& name) {
    device().owners.front().process.command = name;
    const std::string page = render();
    RC_ASSERT(split(page, '\n').size() == lines);
    for (const std::string& line : lines_of(page, "rdma_owner_qps")) RC_ASSERT(printable(line) == line);
  }));
}

TEST_F(Metrics, AFindingOfManyProcessesIsOneSeriesThatNamesTheWorst) {
  const std::string page = render({{{FindingId::MemlockLimit, Severity::Critical, "d", {}, 7},
                                    {FindingId::MemlockLimit, Severity::Warning, "d", {}, 8}}});
  EXPECT_THAT(lines_of(page, "rdma_finding"),
              testing::ElementsAre(R"({id="memlock_limit",severity="critical",device="d",pid="7"} 1)"));
}

TEST_F(Metrics, ASpikeBetweenScrapesShowsInThePeak) {
  std::string page;
  for (const std::uint64_t used : {10U, 9000U, 12U}) {
    device().resources[ResourceKind::Qp].used = used;
    device().resources.read_at = snapshot.taken_at + 1s;
    page = render();
  }
  EXPECT_THAT(page, HasSubstr("rdma_resource_used{device=\"d\",resource=\"qp\"} 12\n"));
  EXPECT_THAT(page, HasSubstr("rdma_resource_recent_peak{device=\"d\",resource=\"qp\"} 9000\n"));
}

TEST_F(Metrics, PauseTimeIsInSecondsByPriority) {
  device().ports[0].counters = {{CounterGroup::Ethtool, "rx_prio3_pause_duration", 2'500'000},
                                {CounterGroup::Ethtool, "tx_global_pause_duration", 500'000}};
  EXPECT_THAT(lines_of(render(), "rdma_port_pause_seconds_total"),
              testing::UnorderedElementsAre(R"({device="d",port="1",direction="rx",priority="3"} 2.5)",
                                            R"({device="d",port="1",direction="tx",priority="all"} 0.5)"));
}

TEST_F(Metrics, AHungEthtoolCostsOnlyTheInterfacesCounters) {
  device().ports[0].counters = {{CounterGroup::Hardware, "packet_seq_err", 3},
                                {CounterGroup::Ethtool, "rx_prio3_pause_duration", 1},
                                {CounterGroup::Ethtool, "rx_discards_phy", 1}};
  EXPECT_THAT(render(), HasSubstr("rdma_port_rx_discards_total"));
  device().stale = true;
  snapshot.readers = {{"ports", "d", true}, {"netdev", "d", false}};
  const std::string page = render();
  EXPECT_THAT(page, HasSubstr("rdma_port_sequence_naks_total{device=\"d\",port=\"1\"} 3\n"));
  EXPECT_THAT(page, Not(testing::AnyOf(HasSubstr("pause"), HasSubstr("discards"))));
}

TEST_F(Metrics, RawCountersThatGaveWayToOwnersDoNotFlickerBack) {
  for (int i = 0; i < 200; ++i)
    device().ports[0].counters.push_back({CounterGroup::Hardware, "c" + std::to_string(i), 1});
  const std::size_t idle = lines_of(render(), "rdma_port_raw_total").size();
  add_process(1, 5, "7");
  const std::string busy = render();
  EXPECT_EQ(lines_of(busy, "rdma_").size(), 150U);
  EXPECT_LT(lines_of(busy, "rdma_port_raw_total").size(), idle);
  device().owners.clear();
  EXPECT_EQ(lines_of(render(), "rdma_port_raw_total"), lines_of(busy, "rdma_port_raw_total"));
}

TEST_F(Metrics, AProbeRunIsCountedOnceAndItsFirstFailureIsNamed) {
  const ProbeResult pass{.check = "send", .device = "d", .peer_host = "n2", .latency = Latency{.samples = {3us, 5ms}}};
  const ProbeResult fail{
      .check = "write", .status = ProbeStatus::Fail, .device = "d", .peer_host = "n2", .cause = "mtu"};
  const std::string path = R"({device="d",port="1",peer="n2",transport="RC")";
  finish_probes({pass, fail, pass});
  render();
  std::string page = render();
  EXPECT_THAT(page, HasSubstr("rdma_probe_success" + path + "} 0\n"));
  EXPECT_THAT(page, HasSubstr("rdma_probe_failure_info" + path + R"(,check="write",cause="mtu"} 1)"));
  EXPECT_THAT(page, HasSubstr("rdma_probe_latency_seconds_bucket" + path + R"(,le="0.001"} 2)"));

  finish_probes({pass});
  page = render();
  EXPECT_THAT(page, HasSubstr("rdma_probe_success" + path + "} 1\n"));
  EXPECT_THAT(page, HasSubstr("rdma_probe_runs_total" + path + "} 2\n"));
  EXPECT_THAT(page, HasSubstr("rdma_probe_failures_total" + path + "} 1\n"));
  EXPECT_THAT(page, HasSubstr("rdma_probe_latency_seconds_count" + path + "} 6\n"));
  EXPECT_THAT(page, Not(HasSubstr("rdma_probe_failure_info")));

  snapshot.devices.clear();
  EXPECT_THAT(render(), Not(HasSubstr("rdma_probe_")));
}

TEST_F(Metrics, AnUnsupportedTransportNeitherPassesNorFails) {
  finish_probes({{.transport = Transport::Xrc, .status = ProbeStatus::Unsupported, .device = "d", .peer_device = "d"}});
  EXPECT_THAT(lines_of(render(), "rdma_probe_"),
              testing::ElementsAre(R"(unsupported_info{device="d",port="1",peer="d",transport="XRC"} 1)"));
}

TEST_F(Metrics, RecoveryEventsRiseAtTheRateThatTheViewShows) {
  const std::map<std::string, std::pair<std::map<std::string, std::uint64_t>, int>> cases{
      {"mlx5",
       {{{"packet_seq_err", 1}, {"local_ack_timeout_err", 2}, {"roce_adp_retrans", 4}, {"rnr_nak_retry_err", 8}}, 15}},
      {"rxe", {{{"completer_retry_err", 5}, {"rcvd_seq_err", 3}, {"rcvd_rnr_err", 8}}, 13}},
      {"efa", {{{"retrans_pkts", 9}, {"retrans_timeout_events", 2}}, 9}}};
  for (const auto& [driver, test] : cases) {
    const auto& [per_second, expected] = test;
    analysis::Analyzer fresh;
    device().driver = driver;
    for (int second = 0; second < 3; ++second) {
      port().counters.clear();
      for (const auto& [name, rate] : per_second) {
        port().counters.push_back({.group = CounterGroup::Hardware, .name = name, .value = 1000 + rate * second});
      }
      snapshot.taken_at += 1s;
      const analysis::AssessmentPtr assessment = fresh.update(std::make_shared<Snapshot>(snapshot));
      EXPECT_EQ(value_of(renderer.render(*assessment), "rdma_port_recovery_events_total"), expected * second) << driver;
      if (second == 0) continue;
      EXPECT_EQ(assessment->devices[0].ports[0].retransmits_per_second, expected) << driver;
    }
  }
}

TEST_F(Metrics, LinkErrorsCountAsTheFindingDoesAndNeverFall) {
  const auto link_errors = [&](std::uint64_t symbols, std::uint64_t packets, std::uint64_t recoveries) {
    port().counters = {{.group = CounterGroup::Port, .name = "symbol_error", .value = symbols},
                       {.group = CounterGroup::Port, .name = "port_rcv_errors", .value = packets},
                       {.group = CounterGroup::Port, .name = "link_error_recovery", .value = recoveries}};
    return value_of(render(), "rdma_port_link_errors_total");
  };
  EXPECT_EQ(link_errors(1000, 0, 0), 0);
  EXPECT_EQ(link_errors(1020, 50, 0), 50) << "an old count in one counter must not hide another";
  const analysis::AssessmentPtr assessment = analyzer.update(std::make_shared<Snapshot>(snapshot));
  EXPECT_THAT(assessment->findings, testing::Contains(testing::Field(&Finding::summary, HasSubstr("50"))));
  EXPECT_EQ(link_errors(0, 50, 0), 50) << "one counter was reset";
  EXPECT_EQ(link_errors(3, 50, 1), 54);
  // A single page has no earlier sample to count from.
  const analysis::AssessmentPtr single = analysis::Analyzer().update(std::make_shared<Snapshot>(snapshot));
  EXPECT_EQ(value_of(MetricsRenderer({.once = true}).render(*single), "rdma_port_link_errors_total"), 51);
}

TEST_F(Metrics, APortWithoutTheCountersHasNoCombinedSeries) {
  EXPECT_THAT(render(), Not(testing::AnyOf(HasSubstr("recovery_events"), HasSubstr("rdma_port_link_errors"))));
}

TEST(ListenAddress, TakesEachSpellingAndRefusesTheRest) {
  EXPECT_EQ(parse_listen_address("[::1]:9879")->host, "::1");
  EXPECT_EQ(parse_listen_address("node417:0")->host, "node417");
  EXPECT_EQ(parse_listen_address(":9879")->host, "");
  for (const char* wrong : {"", "9879", "::1:9879", "[::1]", "[]:1", "a:", "a:-1", "a:65536", "http://a:1"}) {
    EXPECT_FALSE(parse_listen_address(wrong)) << wrong;
  }
}

}  // namespace
}  // namespace rdmatop::exporters
