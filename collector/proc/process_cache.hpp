#pragma once

#include <map>
#include <mutex>

#include "collector/proc/process.hpp"
#include "core/source.hpp"

namespace rdmatop::collector {

/// A job holds every NIC of its host, so the devices' readers share what they read about it.
class ProcessCache {
 public:
  ProcessReading get(int pid, const Demand& demand, Heartbeat& progress);

 private:
  struct Entry {
    ProcessReading reading;
    MonoTime read_at;
    MonoTime mappings_due;
    bool settings_read = false;
  };

  std::mutex mutex_;
  std::map<int, Entry> entries_;
};

}  // namespace rdmatop::collector
