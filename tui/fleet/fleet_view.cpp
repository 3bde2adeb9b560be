#include "tui/fleet/fleet_view.hpp"

#include <future>
#include <thread>

#include "tui/fleet/fleet_page.hpp"

namespace rdmatop::tui {

Status run_fleet_view(diagnosis::FleetVerdict first, const FleetViewOptions& options, const std::atomic<bool>& stop) {
  constexpr Duration kReadingPeriod = 30s, kTick = 200ms;
  FleetModel model(std::move(first));
  Terminal terminal(options.style);
  TRY(terminal.open());
  std::future<Result<diagnosis::FleetVerdict>> reading;
  MonoTime due = mono_now() + kReadingPeriod;
  for (bool changed = true; !stop && !model.quit;) {
    if (std::exchange(changed, false)) {
      Canvas canvas = terminal.blank();
      draw_fleet_page(canvas, model);
      terminal.show(std::move(canvas));
    }
    if (!terminal.wait(-1, kTick)) break;
    while (const std::optional<Key> pressed = terminal.read_key()) {
      if (*pressed == U'r' && !model.typed) due = {};
      model.press(*pressed);
      changed = true;
    }
    if (options.read_again && !reading.valid() && mono_now() >= due) {
      std::packaged_task<Result<diagnosis::FleetVerdict>()> task(options.read_again);
      reading = task.get_future();
      std::thread(std::move(task)).detach();
    }
    if (reading.valid() && reading.wait_for(0s) == std::future_status::ready) {
      Result<diagnosis::FleetVerdict> fresh = reading.get();
      if (!fresh) model.problem = fresh.error().message;
      if (fresh) model.receive(*std::move(fresh));
      due = mono_now() + kReadingPeriod;
      changed = true;
    }
  }
  return {};
}

}  // namespace rdmatop::tui
