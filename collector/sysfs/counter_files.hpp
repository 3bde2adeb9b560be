#pragma once

#include <string>
#include <vector>

#include "core/port.hpp"
#include "os/heartbeat.hpp"

namespace rdmatop::collector {

/// One folder of counter files, and their latest readings. A file that was refused is not read again for up to an hour:
/// on some functions every attempt logs a firmware error.
class CounterFiles {
 public:
  CounterFiles(std::string folder, CounterGroup group) : folder_(std::move(folder)), group_(group) {}

  /// Picks up files that came or went.
  void list();
  void read_all(Heartbeat& progress);
  /// Those that a rule needs, other than traffic, and in turn a few of those that none does.
  void read_errors(std::string_view driver, Heartbeat& progress);
  /// True if the value is known and has not moved.
  bool read(std::string_view name, Heartbeat& progress);
  /// Renews a reading that is known not to have moved, without touching the device.
  void confirm(std::string_view name);
  bool has_value(std::string_view name) const;
  /// After a change of port state, a read that failed may work.
  void retry_failed_files();
  void append_to(std::vector<Counter>& counters) const;

 private:
  struct File {
    Counter counter;
    bool ever_read = false;
    Duration back_off{};
    MonoTime retry_at;
  };
  void read(File& file, MonoTime now) const;
  File* find(std::string_view name);

  std::string folder_;
  CounterGroup group_;
  std::vector<File> files_;
};

}  // namespace rdmatop::collector
