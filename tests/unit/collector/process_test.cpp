#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>

#include "collector/proc/process_cache.hpp"
#include "os/files.hpp"

namespace rdmatop::collector {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

/// A process with NCCL_IB_SL in its environment, and a configuration file of its own.
struct NcclProcess {
  std::string conf = ::testing::TempDir() + "rdmatop-nccl-" + std::to_string(::getpid());
  pid_t pid = 0;

  NcclProcess() {
    std::string name = "sleep", seconds = "600", level = "NCCL_IB_SL=3", file = "NCCL_CONF_FILE=" + conf;
    const std::array<char*, 3> arguments{name.data(), seconds.data(), nullptr};
    const std::array<char*, 3> environment{level.data(), file.data(), nullptr};
    EXPECT_EQ(::posix_spawnp(&pid, "sleep", nullptr, nullptr, arguments.data(), environment.data()), 0);
    // posix_spawn returns a moment before the kernel has set up the new environment.
    while (pid != 0 && read_file("/proc/" + std::to_string(pid) + "/environ").value_or("failed").empty()) ::usleep(100);
  }
  NcclProcess(const NcclProcess&) = delete;
  ~NcclProcess() {
    if (pid != 0 && ::kill(pid, SIGKILL) == 0) ::waitpid(pid, nullptr, 0);
    std::filesystem::remove(conf);
  }
};

TEST(NcclSettings, ThatCannotBeReadAreUnknownAndAreReadAgain) {
  const NcclProcess job;
  const Demand demand{.interval = 0s, .process_limits = true};
  ProcessCache cache({});
  Heartbeat progress;

  std::ofstream(job.conf) << "NCCL_IB_TC=106\n" << std::string(64 << 10, '#');
  Process read = cache.get(job.pid, demand, progress).process;
  EXPECT_TRUE(read.nccl_settings_incomplete);
  EXPECT_THAT(read.nccl_settings, ElementsAre(Pair("NCCL_IB_SL", "3")));

  std::ofstream(job.conf) << "NCCL_IB_TC=106\n";
  for (int tries = 0; tries < 20 && read.nccl_settings_incomplete; ++tries)
    read = cache.get(job.pid, demand, progress).process;
  EXPECT_THAT(read.nccl_settings, ElementsAre(Pair("NCCL_IB_SL", "3"), Pair("NCCL_IB_TC", "106")));
  EXPECT_FALSE(cache.get(job.pid, demand, progress).process.nccl_settings_incomplete);
}

TEST(NcclSettings, AndMappingsAreUnknownWhileTheirReadersAreDisabled) {
  const NcclProcess job;
  Heartbeat progress;
  const ProcessReading read =
      ProcessCache({Reader::NcclSettings, Reader::Mappings}).get(job.pid, {.process_limits = true}, progress);
  EXPECT_EQ(read.process.command, "sleep");
  EXPECT_TRUE(read.process.nccl_settings_incomplete && read.process.nccl_settings.empty());
  EXPECT_FALSE(read.process.mappings);
  EXPECT_FALSE(read.denied);
}

}  // namespace
}  // namespace rdmatop::collector
