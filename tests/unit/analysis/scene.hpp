#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/analyzer.hpp"
#include "catalog/port_roles.hpp"
#include "catalog/symptoms.hpp"

namespace rdmatop::analysis {

using Counts = std::map<std::string, std::uint64_t>;

/// A host that a test changes between samples, which are a second apart.
struct Scene {
  explicit Scene(AnalyzerOptions options = {.hysteresis = false}) : analyzer(std::move(options)) {
    now.taken_at = MonoTime(1000s);
    now.wall_time = WallTime(1'800'000'000s);
    now.host.max_map_count = 65530;
    now.devices.reserve(16);
  }

  /// With one active 400 Gb/s RoCE port. Counters are named "GROUP/NAME", or plainly for hw_counters.
  Device& add_device(const std::string& driver, const Counts& counters = {}) {
    Device& device = now.devices.emplace_back();
    device.name = driver + "_" + std::to_string(now.devices.size() - 1);
    device.driver = driver;
    device.ports = {
        {.state = PortState::Active, .link_layer = LinkLayer::Ethernet, .rate_bits_per_second = 400'000'000'000}};
    device.resources[ResourceKind::Qp] = {.used = 0, .limit = 100'000};
    for (const auto& [path, value] : counters) counter(path, now.devices.size() - 1).value = value;
    return device;
  }

  Port& port(std::size_t device = 0) { return now.devices.at(device).ports.front(); }

  Counter& counter(const std::string& path, std::size_t device = 0) {
    const std::size_t slash = path.find('/');
    const auto group =
        slash == std::string::npos ? CounterGroup::Hardware : from_name<CounterGroup>(path.substr(0, slash));
    const std::string name = path.substr(slash + 1);
    for (Counter& each : port(device).counters) {
      if (each.group == group && each.name == name) return each;
    }
    return port(device).counters.emplace_back(Counter{.group = group.value(), .name = name, .value = 0});
  }

  /// Sets what a process holds on the first device.
  Owner& hold(int pid, std::uint64_t qps) {
    Device& device = now.devices.front();
    auto found = std::ranges::find(device.owners, std::optional(pid), &Owner::pid);
    if (found == device.owners.end())
      found = device.owners.insert(found, {.process = {.pid = pid, .command = "train"}});
    *device.resources[ResourceKind::Qp].used += qps - found->qps;
    found->qps = qps;
    return *found;
  }

  const Assessment& sample(Duration after = 1s) {
    now.taken_at += after;
    now.wall_time += after;
    const auto snapshot = std::make_shared<Snapshot>(now);
    assign_roles(snapshot->devices);
    last = analyzer.update(snapshot);
    if (observer) observer(last);
    return *last;
  }

  /// A sample now, and one after each of five seconds in which the counters of each device rise by these amounts.
  const Assessment& run(const std::vector<Counts>& each_second) {
    for (std::uint64_t second = 0; second <= 5; ++second) {
      for (std::size_t device = 0; device < each_second.size(); ++device) {
        for (const auto& [path, rise] : each_second[device]) *counter(path, device).value += second > 0 ? rise : 0;
      }
      sample();
    }
    return *last;
  }

  const PortActivity& activity() const { return last->devices.front().ports.front(); }

  /// "SEVERITY ID DEVICE" for each finding of the last sample.
  std::vector<std::string> findings() const {
    std::vector<std::string> lines;
    for (const Finding& finding : last->findings) {
      lines.push_back(std::string(name_of(finding.severity)) + " " + std::string(name_of(finding.id)) +
                      (finding.device.empty() ? "" : " " + finding.device));
      EXPECT_THAT(finding.evidence, testing::Not(testing::IsEmpty())) << lines.back();
      EXPECT_THAT(finding.next, testing::Not(testing::IsEmpty())) << lines.back();
      for (const LikelyCause& cause : finding.causes)
        EXPECT_TRUE(info_of(finding.id).causes.has(cause.id)) << lines.back() << cause.id;
    }
    return lines;
  }

  const Finding& worst() const { return last->findings.at(0); }

  Snapshot now;
  Analyzer analyzer;
  AssessmentPtr last;
  std::function<void(const AssessmentPtr&)> observer;
};

}  // namespace rdmatop::analysis
