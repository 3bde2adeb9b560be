#include "collector/sampler.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <utility>

#include "collector/ticker.hpp"

namespace rdmatop::collector {
namespace {

constexpr std::size_t kMaxSnapshotsQueued = 16;
/// Scrolling changes the QPs asked for with every key.
constexpr Duration kShortestPauseBetweenQpReads = 100ms;

/// What the sampling thread and its consumers share.
struct Exchange {
  std::mutex mutex;
  std::condition_variable wake_sampler, wake_consumers;
  Demand demand;
  std::deque<SnapshotPtr> queue;
  bool qps_changed = false;
  bool closed = false;
  bool ticking = true;
};

void sample(Exchange& exchange, Ticker& ticker) {
  std::unique_lock lock(exchange.mutex);
  std::optional<MonoTime> last_tick;
  MonoTime last_published;
  while (!exchange.closed) {
    const MonoTime now = mono_now();
    const MonoTime tick_due = last_tick ? *last_tick + exchange.demand.interval : now;
    const MonoTime due =
        exchange.qps_changed ? std::min(tick_due, last_published + kShortestPauseBetweenQpReads) : tick_due;
    if (now < due) {
      exchange.wake_sampler.wait_until(lock, due);
      continue;
    }
    const Demand demand = exchange.demand;
    const bool whole_tick = now >= tick_due;
    // Keep the schedule, but do not catch up on missed ticks.
    if (whole_tick) last_tick = now - tick_due < demand.interval / 2 ? tick_due : now;
    exchange.qps_changed = false;
    exchange.ticking = true;
    lock.unlock();
    SnapshotPtr snapshot = whole_tick ? ticker.tick(demand) : ticker.refresh_qps(demand);
    lock.lock();
    // The first tick has no deadline; rates need a whole interval after it.
    const bool first = last_published == MonoTime();
    last_published = mono_now();
    if (first && last_published - now > demand.interval / 2) last_tick = last_published;
    exchange.ticking = false;
    if (exchange.queue.size() == kMaxSnapshotsQueued) exchange.queue.pop_front();
    exchange.queue.push_back(std::move(snapshot));
    exchange.wake_consumers.notify_all();
  }
}

class Sampler final : public Source {
 public:
  explicit Sampler(SamplerOptions options) : jobs_(std::make_shared<JobRunner>(options.jobs)) {
    exchange_->demand = options.demand;
    thread_ = background_thread([exchange = exchange_, jobs = jobs_, options = std::move(options)] {
      Ticker ticker(options, jobs);
      sample(*exchange, ticker);
    });
  }

  ~Sampler() override {
    std::unique_lock lock(exchange_->mutex);
    exchange_->closed = true;
    const bool ticking = exchange_->ticking;
    lock.unlock();
    exchange_->wake_sampler.notify_all();
    if (ticking) {
      thread_.detach();
    } else {
      thread_.join();
    }
  }

  SnapshotPtr next(Duration timeout) override {
    std::unique_lock lock(exchange_->mutex);
    const Duration bounded = std::min<Duration>(timeout, 24h);
    if (!exchange_->wake_consumers.wait_for(lock, bounded, [&] { return !exchange_->queue.empty(); })) return nullptr;
    SnapshotPtr snapshot = std::move(exchange_->queue.front());
    exchange_->queue.pop_front();
    return snapshot;
  }

  void set_demand(const Demand& demand) override {
    const std::lock_guard lock(exchange_->mutex);
    const Demand before = std::exchange(exchange_->demand, demand);
    const bool asks_for_qps = demand.qp_listing != QpListing::None || !demand.watched_qps.empty();
    const bool changed = before.qp_listing != demand.qp_listing || before.qp_device != demand.qp_device ||
                         before.watched_qps != demand.watched_qps;
    exchange_->qps_changed = exchange_->qps_changed || (asks_for_qps && changed);
    if (demand != before) exchange_->wake_sampler.notify_all();
  }

  Status request_probe(const ProbeRequest& request) override { return jobs_->start_probe(request); }

 private:
  std::shared_ptr<Exchange> exchange_ = std::make_shared<Exchange>();
  std::shared_ptr<JobRunner> jobs_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Source> start_sampler(SamplerOptions options) { return std::make_unique<Sampler>(std::move(options)); }

}  // namespace rdmatop::collector
