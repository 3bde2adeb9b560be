#pragma once

#include <functional>
#include <vector>

#include "probes/endpoint/local_endpoint.hpp"
#include "probes/transports.hpp"

namespace rdmatop::probes {

struct CheckOptions {
  std::vector<Transport> transports;
  bool stress = false;
  ServiceClass service;
  std::uint32_t round_trips = 200;
  Duration timeout = 5s;
};

/// Two ports, and the ends that work on them.
struct Path {
  Agent& near;
  End& far;
  const PortInfo& from;
  const PortInfo& to;
  std::uint32_t flows = 1;
  const CheckOptions& options;
  StopFlag stop;
  std::function<void()> still_alive;  ///< Called before each step that could hang.

  std::uint32_t mtu() const { return std::min(from.mtu, to.mtu); }
};

enum class Side { Near, Far };
constexpr Side opposite(Side side) { return side == Side::Near ? Side::Far : Side::Near; }

/// Messages to send, in as many bursts as it takes.
struct Transfer {
  Operation operation = Operation::Send;
  std::uint32_t size = 0;
  std::uint32_t count = 0;
  Side sender = Side::Near;
  Spread spread = Spread::Pairs;
};

/// Stops at the first burst that loses something, which leaves receives posted: reconnect before sending more.
struct Tally {
  std::uint32_t sent = 0, arrived = 0;
  std::uint32_t lost() const { return sent - arrived; }
};

/// One transport's QPs at both ends of a path. A path has one Link at a time.
class Link {
 public:
  Link(const Path& path, Transport transport);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  Checked<> open();
  Checked<> move(Transition transition);
  /// With fresh QPs, all the way to RTS.
  Checked<> connect();
  Checked<> close();

  Checked<Tally> transfer(const Transfer& wanted);
  /// A burst with a seed of its own.
  Burst new_burst(Operation operation, std::uint32_t size, std::uint32_t count);

  template <class Asked>
  Checked<typename Asked::Answer> ask(Side side, Asked request, std::uint8_t process = 0) {
    path_.still_alive();
    auto answer = (side == Side::Near ? path_.near : path_.far).ask(std::move(request), process);
    if (answer) return answer;
    Fault fault = answer.error();
    fault.at_far_end = side == Side::Far;
    return fault;
  }

  const Path& path() const { return path_; }
  Transport transport() const { return transport_; }
  const TransportSpec& spec() const { return spec_of(transport_); }
  std::uint32_t qps() const { return qps_; }
  bool has_atomics() const { return path_.from.atomics && path_.to.atomics; }
  const Opened& opened(Side side) const { return side == Side::Near ? near_ : far_; }

 private:
  const PortInfo& port(Side side) const { return side == Side::Near ? path_.from : path_.to; }
  Checked<Opened> open(Side side);
  Checked<> introduce(Side side);

  const Path& path_;
  Transport transport_;
  std::uint32_t qps_;
  Opened near_, far_;
  std::uint32_t bursts_ = 0;
};

}  // namespace rdmatop::probes
