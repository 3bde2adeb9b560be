#include "tui/frame.hpp"

namespace rdmatop::tui {

std::string port_name(const std::string& device, int port) { return device + ":" + std::to_string(port); }

const PointSeries& Frame::series_of(const std::string& port) const {
  static const PointSeries kNone;
  const auto found = ports.find(port);
  return found != ports.end() ? found->second : kNone;
}

}  // namespace rdmatop::tui
