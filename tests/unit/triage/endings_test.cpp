#include <gmock/gmock.h>

#include "tests/unit/triage/judging.hpp"

namespace rdmatop::triage {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string slurm_notice(std::string_view clock, std::string_view reason, int job = 4711) {
  return fmt::format("slurmstepd: error: *** JOB {} ON gpu1 CANCELLED AT 2026-03-01T{}{}{} ***\n", job, clock,
                     reason.empty() ? "" : " DUE TO ", reason);
}

std::string training_steps(int count, std::string_view prefix = "") {
  std::string lines;
  for (int step = 1; step <= count; ++step) lines += fmt::format("{}step {} | loss 2.5\n", prefix, step);
  return lines;
}

std::string two_lose_gpu3(std::string_view clock = "") {
  return completion_line(1, 3, clock) + completion_line(2, 3, clock);
}

/// "JOB ENDING" for each.
std::vector<std::string> runs_in(const Verdict& verdict) {
  std::vector<std::string> told;
  told.reserve(verdict.runs.size());
  for (const RunOutline& run : verdict.runs) told.push_back(fmt::format("{} {}", run.job, name_of(run.ended_by)));
  return told;
}

TEST(Endings, AreReadFromEachLauncher) {
  const std::pair<std::string, EndedBy> cases[] = {
      {slurm_notice("02:14:00", ""), EndedBy::Cancelled},
      {slurm_notice("02:14:00", "TIME LIMIT"), EndedBy::TimeLimit},
      {slurm_notice("02:14:00", "PREEMPTION"), EndedBy::Preempted},
      {slurm_notice("02:14:00", "NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS"), EndedBy::NodeFailure},
      {"srun: error: gpu2: task 1: Exited with exit code 1\n", EndedBy::Error},
      {"srun: error: gpu2: task 1: Exited with exit code 143\n", EndedBy::Cancelled},
      {"api.py:704] Received 15 death signal, shutting down workers\n", EndedBy::Cancelled},
      {"api.py:869] failed (exitcode: 1) local_rank: 0 (pid: 7) of binary: python\n", EndedBy::Error},
      {"api.py:879] [default] worker group successfully finished. Waiting 300 seconds\n", EndedBy::Finished},
      {"The user-provided time limit for job execution has been reached:\n", EndedBy::TimeLimit},
      {"  Remote daemon: [[4711,0],2] on node gpu3\n", EndedBy::NodeFailure},
      {"  Warning  DeadlineExceeded  job-controller  Job was active longer than specified deadline\n",
       EndedBy::TimeLimit},
      {"Reason: PreemptionByScheduler\n", EndedBy::Preempted},
      {"  Normal  Completed  5s  job-controller  Job completed\n", EndedBy::Finished},
      {training_steps(9), EndedBy::Unknown},
  };
  for (const auto& [lines, ended_by] : cases) {
    const Verdict verdict = judge_text(bootstrap_lines(3) + lines);
    EXPECT_EQ(name_of(verdict.ended_by), name_of(ended_by)) << lines;
    EXPECT_EQ(verdict.job_failed, ended_by == EndedBy::Error || ended_by == EndedBy::NodeFailure) << lines;
    EXPECT_FALSE(verdict.is_rdma_fault()) << lines;
  }
}

TEST(Endings, ErrorsAfterACancellationAreNoFaultButThoseBeforeItAre) {
  const Verdict after = judge_text(bootstrap_lines(3) + slurm_notice("02:14:00", "") + two_lose_gpu3("02:14:31"));
  EXPECT_FALSE(after.job_failed);
  EXPECT_THAT(after.notes, Contains(HasSubstr("Only during the shutdown: \"retry exceeded\"")));
  const Verdict before = judge_text(bootstrap_lines(3) + two_lose_gpu3("02:14:00") + slurm_notice("02:40:00", ""));
  EXPECT_EQ(before.suspects.at(0).host, "gpu3");
}

TEST(Endings, ASchedulerInAnotherZoneDoesNotReorderTheLines) {
  EXPECT_TRUE(judge_text(bootstrap_lines(3) + two_lose_gpu3("10:14:00") + slurm_notice("02:14:20", "")).job_failed);
  EXPECT_FALSE(judge_text(bootstrap_lines(3) + slurm_notice("10:14:00", "") + two_lose_gpu3("02:14:20")).job_failed);
}

TEST(Endings, AProgramInAnotherZoneHasNotOutlivedTheError) {
  EXPECT_TRUE(judge_text(training_steps(9, "2026-03-01 10:04:00 ") + two_lose_gpu3("02:14:00")).job_failed);
}

TEST(Endings, AScriptThatPrintsDoneAfterACrashHasNotFinished) {
  const std::string exited = "srun: error: gpu1: task 0: Exited with exit code 1\n";
  EXPECT_EQ(judge_text(two_lose_gpu3() + exited + "Training finished.\n").ended_by, EndedBy::Error);
}

TEST(Endings, TheEndOfAnEpochOrAStageIsNotTheEnd) {
  for (const char* line :
       {"Epoch 1 training completed in 512 s\n", "Stage 1/2: Training finished, next\n", "Warmup training done\n"}) {
    EXPECT_TRUE(judge_text(line + two_lose_gpu3()).job_failed) << line;
  }
  EXPECT_FALSE(judge_text("Training finished.\n" + two_lose_gpu3()).job_failed);
}

TEST(Endings, StepsFromABufferDoNotHideTheErrorBeforeACancellation) {
  EXPECT_TRUE(judge_text(two_lose_gpu3("02:14:00") + training_steps(4) + slurm_notice("02:29:00", "")).job_failed);
}

TEST(Endings, ALinkThatCameBackWithNoErrorIsANote) {
  const auto event = [](std::string_view text) {
    return warn_line(2, fmt::format("NET/IB : mlx5_5:1 Got async event : {}", text));
  };
  const std::string flap = bootstrap_lines(3) + event("port error") + event("port active");
  EXPECT_FALSE(judge_text(flap).is_rdma_fault());
  EXPECT_TRUE(judge_text(bootstrap_lines(3) + event("port error")).is_rdma_fault());
}

TEST(Endings, AnErrorThatTheJobOutlivedIsANote) {
  const Verdict verdict = judge_text(two_lose_gpu3("02:14:00") + training_steps(9, "2026-03-01 02:31:00 "));
  EXPECT_FALSE(verdict.job_failed);
  EXPECT_THAT(verdict.notes, Contains(HasSubstr("Earlier, and not why the job ended: \"retry exceeded\"")));
  // With no times, those may be the steps of a log that was joined to it.
  EXPECT_THAT(judge_text(two_lose_gpu3() + training_steps(9)).notes, Contains(HasSubstr("may have outlived")));
}

TEST(Endings, AJobThatWasIdleUntilItsTimeLimitMayHaveHung) {
  const auto notes = [](std::string_view clock) {
    return judge_text(training_steps(9, "2026-03-01 02:14:00 ") + slurm_notice(clock, "TIME LIMIT")).notes;
  };
  EXPECT_THAT(notes("04:55:00"), Contains(HasSubstr("may have hung")));
  EXPECT_THAT(notes("02:14:30"), testing::Not(Contains(HasSubstr("may have hung"))));
}

TEST(Endings, EachFailedNodeOfAHostListIsASuspect) {
  const Verdict verdict = judge_text(bootstrap_lines(3) + "srun: error: Node failure on gpu[2-3]\n");
  ASSERT_EQ(verdict.suspects.size(), 2U);
  EXPECT_EQ(verdict.suspects[0].host + verdict.suspects[1].host, "gpu2gpu3");
}

TEST(Endings, ALostMpiDaemonDrainsNoHost) {
  const std::string lost = "  Remote daemon: [[4711,0],2] on node gpu3\n";
  for (const auto& [reason, ended_by] : {std::pair("TIME LIMIT", EndedBy::TimeLimit), {"", EndedBy::Cancelled}}) {
    const Verdict verdict = judge_text(bootstrap_lines(3) + slurm_notice("02:14:00", reason) + lost);
    EXPECT_EQ(name_of(verdict.ended_by), name_of(ended_by));
    EXPECT_THAT(verdict.suspects, IsEmpty());
  }
  const Verdict killed = judge_text(bootstrap_lines(3) + "srun: error: gpu3: task 1: Out Of Memory\n" + lost);
  EXPECT_EQ(killed.causes.at(0).id, "process_died");
  const Verdict alone = judge_text(bootstrap_lines(3) + lost);
  EXPECT_EQ(alone.suspects.at(0).host, "gpu3");
  EXPECT_EQ(alone.suspects.at(0).confidence, Confidence::Medium);
}

TEST(Endings, ANodeThatFailsLongAfterTheFirstErrorDidNotCauseIt) {
  const auto first_suspect = [](std::string_view clock, std::string_view host) {
    const std::string notice = fmt::format("[2026-03-01 {}] srun: error: Node failure on {}\n", clock, host);
    const Suspect suspect = judge_text(bootstrap_lines(4) + two_lose_gpu3("02:14:00") + notice).suspects.at(0);
    return suspect.host + " " + suspect.what;
  };
  EXPECT_EQ(first_suspect("02:19:00", "gpu4"), "gpu4 went down");
  EXPECT_EQ(first_suspect("02:55:00", "gpu4"), "gpu3 stopped answering");
  EXPECT_EQ(first_suspect("02:55:00", "gpu3"), "gpu3 went down");
}

TEST(Endings, ALinkThatWasLostFirstStaysAheadOfAnotherHostThatWentDown) {
  const std::string port_error =
      "[2026-03-01 02:13:53] gpu3:1:2 [0] a.cc:1 NCCL WARN NET/IB : mlx5_3:1 Got async error event: port error\n";
  const Verdict verdict = judge_text(bootstrap_lines(4) + port_error + two_lose_gpu3("02:14:00") +
                                     "[2026-03-01 02:19:00] srun: error: Node failure on gpu4\n");
  EXPECT_EQ(verdict.suspects.at(0).host, "gpu3");
  EXPECT_EQ(verdict.causes.at(0).id, "link_fault");
}

TEST(Runs, TheLastIsJudgedUnlessAnotherIsAskedFor) {
  const std::string log = bootstrap_lines(3) + two_lose_gpu3("02:14:00") + slurm_notice("02:15:00", "JOB REQUEUE") +
                          bootstrap_lines(3) + "Training finished.\n";
  const Verdict last = judge_text(log);
  EXPECT_THAT(runs_in(last), ElementsAre("4711 error", "4711 finished"));
  EXPECT_THAT(last.suspects, IsEmpty());
  EXPECT_THAT(last.runs.at(0).summary, HasSubstr("gpu3"));
  EXPECT_EQ(judge_text(log, {.run = 1}).suspects.at(0).host, "gpu3");
  EXPECT_THAT([&] { judge_text(log, {.run = 3}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("hold 2 runs")));
}

TEST(Runs, JobsInOneFolderAreToldApart) {
  const auto judged = [](const TriageOptions& options) {
    return judge_files(
        {log_in_memory("slurm-4712.out", bootstrap_lines(3) + slurm_notice("05:00:00", "TIME LIMIT", 4712)),
         log_in_memory("slurm-4711.out", bootstrap_lines(3) + completion_line(1, 3, "02:14:00")),
         log_in_memory("slurm-4711.err", completion_line(2, 3, "02:14:00"))},
        options);
  };
  EXPECT_THAT(runs_in(judged({})), ElementsAre("4711 error", "4712 time_limit"));
  EXPECT_FALSE(judged({}).job_failed);
  EXPECT_EQ(judged({.job = "4711"}).suspects.at(0).host, "gpu3");
}

TEST(Runs, ANumberAfterTheJobsIdIsAnArraysTaskOrAHost) {
  const Verdict array = judge_files({log_in_memory("slurm-200_1.out", bootstrap_lines(3) + two_lose_gpu3()),
                                     log_in_memory("slurm-200_2.out", bootstrap_lines(3) + "Training finished.\n")},
                                    {.job = "200"});
  EXPECT_THAT(runs_in(array), ElementsAre("200_1 error", "200_2 finished"));
  EXPECT_TRUE(array.job_failed);
  const Verdict by_host = judge_files({log_in_memory("slurm-200_1.out", bootstrap_lines(1) + completion_line(1, 3)),
                                       log_in_memory("slurm-200_2.out", completion_line(2, 3))});
  EXPECT_THAT(runs_in(by_host), ElementsAre("200 error"));
}

TEST(Runs, ANoticeThatWasJoinedBeforeTheHostsLogsEndsTheirRun) {
  const std::string notice = "srun: error: Node failure on gpu3\n" + slurm_notice("02:20:00", "NODE FAILURE");
  EXPECT_THAT(runs_in(judge_text(notice + bootstrap_lines(3) + two_lose_gpu3("02:14:00"))),
              ElementsAre("4711 node_failure"));
}

TEST(Runs, HostsLogsThatWereJoinedAreOneRun) {
  std::string log;
  for (int host = 1; host <= 4; ++host) {
    log += info_line(host, fmt::format("Bootstrap : Using eth0:10.0.0.{}<0>", host)) + training_steps(9);
    if (host != 3) log += completion_line(host, 3) + "api.py:869] failed (exitcode: -6) local_rank: 0\n";
  }
  const Verdict verdict = judge_text(log);
  EXPECT_EQ(verdict.runs.size(), 1U);
  EXPECT_EQ(verdict.suspects.at(0).host, "gpu3");
}

}  // namespace
}  // namespace rdmatop::triage
