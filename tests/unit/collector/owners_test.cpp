#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "collector/resources/qp_lister.hpp"
#include "collector/resources/shares.hpp"

namespace rdmatop::collector {
namespace {

/// A host on which thread N belongs to process N / 10 * 10.
struct FakeProc {
  std::map<int, std::uint64_t> start_ticks{{100, 1}, {200, 1}};
  DeviceFileOwners owners{.complete = true};
  int scans = 0;
  OwnerResolver resolver{
      {[](int thread) { return std::optional(thread / 10 * 10); },
       [this](int pid) { return start_ticks.contains(pid) ? std::optional(start_ticks[pid]) : std::nullopt; },
       [this] {
         ++scans;
         return owners;
       }}};

  /// The owner of a QP without a thread, on the PD of context 1.
  OwnerId orphan_owner(std::optional<int> context_thread, std::optional<int> pd_thread = {}) {
    resolver.update({.contexts = {{{.ctxn = 1, .thread = context_thread}, {.ctxn = 2, .thread = 200}}},
                     .pds = {{{.ctxn = 1, .pdn = 5, .thread = pd_thread}}}},
                    {}, false);
    std::vector<Qp> qps{{.pdn = 5}};
    resolver.resolve(qps);
    return resolver.owner_of(qps[0]);
  }
};

const OwnerId kFirstProcess{OwnerKind::Process, 100};

TEST(Owners, AreProcessesNotThreads) { EXPECT_EQ(FakeProc().orphan_owner(103), kFirstProcess); }

TEST(Owners, AreFoundThroughAnyLivingThreadOfTheContext) {
  FakeProc proc;
  EXPECT_EQ(proc.orphan_owner({}, 104), kFirstProcess);
  EXPECT_EQ(proc.resolver.attribution_of(100), Attribution::Context);
}

TEST(Owners, AreRememberedButNotForALaterProcessWithTheSamePid) {
  FakeProc proc;
  proc.orphan_owner(103);
  EXPECT_EQ(proc.orphan_owner({}), kFirstProcess);
  EXPECT_EQ(proc.resolver.attribution_of(100), Attribution::Remembered);
  proc.start_ticks[100] = 2;
  EXPECT_EQ(proc.orphan_owner({}).kind, OwnerKind::Unknown);
}

TEST(Owners, AreFoundByEliminatingOwnersWhoseContextsAreKnown) {
  FakeProc proc;
  proc.owners.descriptors_by_pid = {{100, 1}, {200, 1}};
  EXPECT_EQ(proc.orphan_owner({}), kFirstProcess);
  EXPECT_EQ(proc.resolver.attribution_of(100), Attribution::Elimination);
}

TEST(Owners, AreOnlyCandidatesWhereTwoCouldBeAndAreNotSearchedForAgain) {
  FakeProc proc;
  proc.owners.descriptors_by_pid = {{100, 1}, {200, 2}};
  proc.orphan_owner({});
  EXPECT_EQ(proc.orphan_owner({}), (OwnerId{.candidates = {100, 200}}));
  EXPECT_EQ(proc.scans, 1);
}

TEST(Owners, AreOnlyCandidatesWhereSomeProcessesAreHidden) {
  FakeProc proc;
  proc.owners = {{{100, 1}}, false};
  EXPECT_EQ(proc.orphan_owner({}), (OwnerId{.candidates = {100}}));
}

Inventory two_processes(std::uint64_t first_uses, std::uint64_t second_uses) {
  return {.pds = {{{.ctxn = 1, .pdn = 1, .thread = 100, .use_count = first_uses},
                   {.ctxn = 2, .pdn = 2, .thread = 200, .use_count = second_uses}}}};
}

std::map<int, std::uint64_t> shares(const Inventory& inventory, QpTotal total) {
  FakeProc proc;
  proc.resolver.update(inventory, {}, false);
  std::map<int, std::uint64_t> qps_by_pid;
  for (const Owner& owner : estimate_owners(inventory, proc.resolver, total)) qps_by_pid[owner.process.pid] = owner.qps;
  return qps_by_pid;
}

TEST(Shares, LeaveOutMrsAndSrqs) {
  Inventory inventory = two_processes(13, 5);
  inventory.mrs = {{{.pdn = 1}, {.pdn = 1}}};
  inventory.srqs = {{{.pdn = 1}}};
  EXPECT_EQ(shares(inventory, {15, 15}), (std::map<int, std::uint64_t>{{100, 10}, {200, 5}}));
}

TEST(Shares, AreNotInflatedByAddressHandles) {
  Inventory inventory = two_processes(1001, 50);
  inventory.cqs = {{{.ctxn = 1, .use_count = 2}, {.ctxn = 2, .use_count = 100}}};
  EXPECT_EQ(shares(inventory, {51, 51}), (std::map<int, std::uint64_t>{{100, 1}, {200, 50}}));
}

TEST(Shares, GiveQpsWithoutAPdToNobodyButNotThoseMadeMeanwhile) {
  EXPECT_EQ(shares(two_processes(10, 5), {19, 19}).at(0), 4U);
  EXPECT_EQ(shares(two_processes(10, 5), {14, 19}), (std::map<int, std::uint64_t>{{100, 10}, {200, 5}}));
}

RC_GTEST_PROP(Shares, AddUpToTheTotal, (std::uint16_t first, std::uint16_t second, std::uint16_t total)) {
  std::uint64_t sum = 0;
  for (const auto& [pid, qps] : shares(two_processes(first, second), {total, total})) sum += qps;
  RC_ASSERT(sum == total);
}

RC_GTEST_PROP(QpTables, HoldTheLastReadingOfEachQpOnce, (const std::vector<std::uint8_t>& numbers)) {
  std::vector<Qp> qps;
  std::map<std::uint32_t, std::uint32_t> last;
  for (const std::uint8_t number : numbers) {
    last[number] = qps.size();
    qps.push_back({.qpn = number, .type = QpType::Rc, .send_psn = last[number]});
  }
  order_and_deduplicate(qps);
  RC_ASSERT(qps.size() == last.size());
  RC_ASSERT(std::equal(qps.begin(), qps.end(), last.begin(), [](const Qp& qp, const auto& seen) {
    return qp.qpn == seen.first && qp.send_psn == seen.second;
  }));
}

TEST(QpTables, KeepTheGsiQpOfEachPort) {
  std::vector<Qp> qps{{1, 2, QpType::Gsi}, {1, 1, QpType::Gsi}};
  order_and_deduplicate(qps);
  EXPECT_EQ(qps, (std::vector<Qp>{{1, 1, QpType::Gsi}, {1, 2, QpType::Gsi}}));
}

}  // namespace
}  // namespace rdmatop::collector
