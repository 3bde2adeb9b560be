#include "analysis/look_back.hpp"
#include "tests/unit/analysis/scene.hpp"

namespace rdmatop::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TraceEvent& refuse(Scene& scene, VerbFailure failure) {
  return scene.now.trace->recent.emplace_back(TraceEvent{.at = scene.now.wall_time,
                                                         .device = "mlx5_0",
                                                         .process = std::make_shared<Process>(Process{.pid = 7}),
                                                         .failure = std::move(failure)});
}

struct TracedScene : Scene {
  explicit TracedScene(AnalyzerOptions options = {.hysteresis = false}) : Scene(std::move(options)) {
    add_device("mlx5", {{"req_transport_retries_exceeded", 0}});
    now.trace.emplace();
  }

  /// One QP to each of these peers, the first `failed` of them in the error state.
  void connect(const std::vector<QpPath>& paths, std::size_t failed) {
    QpTable listed{.complete = true}, traced;
    for (std::uint32_t i = 0; i < paths.size(); ++i) {
      listed.qps.push_back({.qpn = 10 + i, .state = i < failed ? QpState::Error : QpState::Rts, .pid = 7});
      traced.qps.push_back({.qpn = 10 + i, .pid = 7, .path = std::make_shared<QpPath>(paths[i])});
    }
    hold(7, paths.size());
    now.devices[0].qp_table = std::make_shared<QpTable>(listed);
    now.devices[0].traced_qps = std::make_shared<QpTable>(traced);
    run({{{"req_transport_retries_exceeded", 1}}});
  }
};

QpPath path_to(const char* address, const char* host = "") {
  return {.gid = Gid::parse(address), .host = host, .gid_index = 3, .traffic_class = 106};
}

TEST(VerbFailed, IsAWarningOnlyWithAProvenCause) {
  TracedScene scene;
  refuse(scene, {"destroy_cq", EBUSY});
  scene.sample();
  EXPECT_THAT(scene.findings(), IsEmpty());
  refuse(scene, {"create_qp", EINVAL});
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info verb_failed mlx5_0"));
  refuse(scene, {"create_qp", ETIMEDOUT, "", "adapter_failure"});
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning verb_failed mlx5_0"));
  EXPECT_FALSE(scene.worst().drain);
}

TEST(VerbFailed, AConnectionThatSucceedsOnTheNextTryIsNeverAWarning) {
  TracedScene scene;
  scene.hold(7, 1);
  TraceEvent& event = refuse(scene, {"modify_qp", ETIMEDOUT, "", "no_route"});
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("info verb_failed mlx5_0"));
  event.failure->recovered = true;
  scene.sample(5s);
  EXPECT_THAT(scene.findings(), ElementsAre("info verb_failed mlx5_0"));
  event.failure->recovered = false;
  scene.sample();
  EXPECT_THAT(scene.findings(), ElementsAre("warning verb_failed mlx5_0"));
}

TEST(VerbFailed, OutlastsItsProcessByMoreThanAScrapeAndIsListedOnce) {
  TracedScene scene{AnalyzerOptions()};
  LookBack past;
  scene.observer = [&](const AssessmentPtr& assessment) { past.add(assessment); };
  TraceEvent& event = refuse(scene, {"create_qp", EAGAIN, "", "cgroup_limit"});
  scene.sample();
  event.at += 1s;
  event.count = 2;
  scene.sample();
  scene.sample();
  scene.now.trace->recent.clear();
  scene.sample(100s);
  EXPECT_THAT(scene.findings(), ElementsAre("warning verb_failed mlx5_0"));
  scene.sample(30s);
  EXPECT_THAT(scene.findings(), IsEmpty());
  EXPECT_THAT(past.review().traced_events, ElementsAre(testing::Field(&TraceEvent::count, 2U)));
}

TEST(RetransmitPeers, AreThoseOfTheFailedQpsAndAreProbedWithTheirSettings) {
  TracedScene scene;
  scene.connect({path_to("10.0.0.2", "gpu2"), path_to("10.0.0.3", "gpu3")}, 1);
  EXPECT_THAT(scene.worst().summary, EndsWith("lead to gpu2 (10.0.0.2)"));
  EXPECT_THAT(scene.worst().next, Contains(HasSubstr("probe --peer gpu2 --device mlx5_0 --gid-index 3 --tc 106 ")));
  EXPECT_THAT(scene.worst().next, Not(Contains(HasSubstr("gpu3"))));
}

TEST(RetransmitPeers, AreNotNamedWithoutEvidenceOrWhenMany) {
  const std::vector peers{path_to("10.0.0.2"), path_to("10.0.0.3"), path_to("10.0.0.4"), path_to("10.0.0.5")};
  for (const std::size_t failed : {0, 4}) {
    TracedScene scene;
    scene.connect(peers, failed);
    EXPECT_THAT(scene.worst().summary, Not(HasSubstr("10.0.0.")));
    EXPECT_THAT(scene.worst().next, Not(Contains(HasSubstr("10.0.0."))));
  }
}

TEST(RetransmitPeers, AQpThatHadFailedBeforeTheWindowIsNotBlamed) {
  TracedScene scene;
  scene.connect({path_to("10.0.0.2"), path_to("10.0.0.3")}, 1);
  for (int second = 0; second < 30; ++second) scene.sample();
  scene.run({{{"req_transport_retries_exceeded", 1}}});
  EXPECT_THAT(scene.worst().summary, Not(HasSubstr("10.0.0.")));
}

}  // namespace
}  // namespace rdmatop::analysis
