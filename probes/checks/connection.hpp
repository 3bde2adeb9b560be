#pragma once

#include <vector>

#include "probes/endpoint/local_endpoint.hpp"
#include "probes/heartbeat.hpp"
#include "probes/transports.hpp"

namespace rdmatop::probes {

struct CheckOptions {
  std::vector<Transport> transports;
  bool stress = false;
  ServiceClass service;
  std::uint32_t round_trips = 200;
  Duration timeout = 5s;
  bool ece = true;
  bool load = false;
};

/// Two ports, and the ends that work on them.
struct Path {
  LocalEndpoint& near;
  Endpoint& far;
  const PortInfo& from;
  const PortInfo& to;
  std::uint32_t flows = 1;
  const CheckOptions& options;
  StopFlag stop;
  std::uint32_t first_flow = 0;

  std::uint32_t mtu() const { return std::min(from.mtu, to.mtu); }
};

enum class PathEnd { Near, Far };
constexpr PathEnd opposite(PathEnd end) { return end == PathEnd::Near ? PathEnd::Far : PathEnd::Near; }

/// Messages to send, in as many bursts as it takes.
struct Transfer {
  Operation operation = Operation::Send;
  std::uint32_t size = 0;
  std::uint32_t count = 0;
  PathEnd sender = PathEnd::Near;
  SendPattern pattern = SendPattern::Pairs;
};

/// A transfer stops at the first burst that loses a message. That leaves receives posted, so reconnect before sending
/// more.
struct DeliveryCount {
  std::uint32_t sent = 0, arrived = 0;
  std::uint32_t lost() const { return sent - arrived; }
};

/// One transport's QPs at both ends of a path. A path has one Connection at a time.
class Connection {
 public:
  Connection(const Path& path, Transport transport);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Checked<> open();
  Checked<> modify_qps(Transition transition);
  /// Creates new QPs and brings them to RTS.
  Checked<> connect();
  /// The same, with the long ACK timeout.
  Checked<> connect_for_stream();
  Checked<> close();

  Checked<DeliveryCount> transfer(const Transfer& wanted);
  /// A burst with a seed of its own.
  Burst new_burst(Operation operation, std::uint32_t size, std::uint32_t count);

  template <class Asked>
  Checked<typename Asked::Answer> ask(PathEnd end, Asked request, std::uint8_t process = 0) {
    heartbeat();
    auto answer = (end == PathEnd::Near ? path_.near : path_.far).ask(std::move(request), process);
    if (answer) return answer;
    Fault fault = answer.error();
    fault.at_far_end = end == PathEnd::Far;
    return fault;
  }

  const Path& path() const { return path_; }
  Transport transport() const { return transport_; }
  const TransportSpec& spec() const { return spec_of(transport_); }
  std::uint32_t qps() const { return qps_; }
  bool has_atomics() const { return path_.from.atomics && path_.to.atomics; }
  const Opened& opened(PathEnd end) const { return end == PathEnd::Near ? near_ : far_; }
  /// Whether the last burst had messages of several packets.
  bool sent_large_message() const { return sent_large_message_; }
  /// What the two ends agreed on, from RTR on.
  const std::optional<Ece>& ece() const { return ece_; }

 private:
  const PortInfo& port(PathEnd end) const { return end == PathEnd::Near ? path_.from : path_.to; }
  Checked<Opened> open(PathEnd end);
  Checked<> set_remote(PathEnd end);
  void wait_for_copies(Duration burst_took) const;
  Checked<std::optional<Ece>> pass_ece(PathEnd to);

  const Path& path_;
  Transport transport_;
  std::uint32_t qps_;
  Opened near_, far_;
  std::optional<Ece> ece_;
  std::uint32_t bursts_ = 0;
  bool long_ack_timeout_ = false;
  bool sent_large_message_ = false;
};

}  // namespace rdmatop::probes
