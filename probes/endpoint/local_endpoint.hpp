#pragma once

#include <functional>
#include <memory>

#include "probes/protocol/channel.hpp"
#include "probes/protocol/endpoint.hpp"

namespace rdmatop::probes {

class VerbsResources;

struct EndpointOptions {
  PortSelection selection;  ///< No request reaches any other port.
  GidRule gid_rule;         ///< Overrides the client's, unless it is the default.
  QueueSizes sizes;
  StopFlag stop;
  int inherited_xrcd_file = -1;  ///< Makes this an XRC receiving process.
  /// Makes what answers the MeshRequests of one connection. Without it they are refused.
  std::function<std::unique_ptr<Endpoint>()> make_mesh_endpoint;
};

/// An endpoint on this process's devices. It validates every request, because any may come from a peer.
class LocalEndpoint final : public Endpoint {
 public:
  explicit LocalEndpoint(EndpointOptions options);
  ~LocalEndpoint() override;

  Reply call(const Envelope& envelope) override;
  bool pump() override;
  /// Answers one request, which must come within `idle`.
  Status serve_request(Channel& channel, Duration idle);
  /// For the measurements, which only the near end makes. Valid from a successful Open to the next Close.
  VerbsResources& resources();

 private:
  struct Session;

  Checked<PortList> handle(const ListPorts& request) const;
  Checked<CounterList> handle(const ReadCounters& request) const;
  Checked<Opened> handle(const Open& request);
  Checked<> handle(const Close& request);
  Checked<> check_port(const std::string& device, int port) const;
  void echo_until_request(const Channel& channel, Duration idle);

  EndpointOptions options_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<Endpoint> mesh_;
};

}  // namespace rdmatop::probes
