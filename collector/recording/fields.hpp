#pragma once

#include "core/probe_result.hpp"
#include "core/snapshot.hpp"

/// The key under which each member is recorded, for writing and for reading. These keys are the format: add to them
/// freely, but renaming one or changing its meaning needs a new kRecordingVersion and a reader for the old.
namespace rdmatop::collector {

// clang-format off
void fields(auto& f, Counter& c) {
  f("group", c.group); f("name", c.name); f("value", c.value); f("problem", c.problem); f("read_at_ns", c.read_at);
  f("member", c.member);
}
void fields(auto& f, BoundCounters& b) {
  f("id", b.id); f("pid", b.pid); f("qps", b.qps); f("counters", b.counters); f("qpns", b.qpns);
}
void fields(auto& f, GidEntry& g) { f("index", g.index); f("gid", g.gid); f("type", g.type); f("netdev", g.netdev); }
void fields(auto& f, BondMember& m) {
  f("name", m.name); f("up", m.up); f("rate_bits_per_second", m.rate_bits_per_second);
}
void fields(auto& f, Qos& q) {
  f("pfc_mask", q.pfc_mask); f("ecn_sender_mask", q.ecn_sender_mask); f("ecn_receiver_mask", q.ecn_receiver_mask);
  f("global_pause", q.global_pause); f("dscp_priority", q.dscp_priority);
  f("forced_traffic_class", q.forced_traffic_class); f("guessed_dscps", q.guessed_dscps);
}
void fields(auto& f, Netdev& n) {
  f("name", n.name); f("mtu", n.mtu); f("admin_up", n.admin_up); f("carrier", n.carrier);
  f("carrier_up_count", n.carrier_up_count); f("carrier_down_count", n.carrier_down_count);
  f("bond_members", n.bond_members); f("qos", n.qos); f("switch_port", n.switch_port); f("master", n.master);
}
void fields(auto& f, ModuleLimits& l) {
  f("low_alarm", l.low_alarm); f("low_warning", l.low_warning); f("high_warning", l.high_warning);
  f("high_alarm", l.high_alarm);
}
void fields(auto& f, Light& l) { f("milliwatts", l.milliwatts); f("limits", l.limits); }
void fields(auto& f, Module& m) {
  f("kind", m.kind); f("form", m.form); f("vendor", m.vendor); f("part", m.part); f("serial", m.serial);
  f("celsius", m.celsius); f("celsius_limits", m.celsius_limits); f("rx", m.rx); f("tx", m.tx);
}
void fields(auto& f, FarEnd& e) {
  f("source", e.source); f("name", e.name); f("port", e.port); f("id", e.id); f("lid", e.lid);
  f("max_frame_bytes", e.max_frame_bytes); f("remembered", e.remembered);
}
void fields(auto& f, FecBin& b) { f("low", b.low); f("high", b.high); f("codewords", b.codewords); }
void fields(auto& f, CableCounts& c) {
  for (const CableCount kind : all_of_enum<CableCount>()) f(name_of(kind), c[kind]);
  f("lane_errors", c.lane_errors); f("histogram", c.histogram);
}
void fields(auto& f, LastDown& d) {
  f("reason", d.reason); f("far_reason", d.far_reason); f("receiver", d.receiver); f("commanded", d.commanded);
}
void fields(auto& f, Cable& c) {
  f("member", c.member); f("read_at_ns", c.read_at); f("link_up", c.link_up); f("far_end", c.far_end);
  f("module", c.module); f("counts", c.counts); f("down_reason", c.down_reason); f("last_down", c.last_down);
  f("missing", c.missing);
}
void fields(auto& f, Port& p) {
  f("port", p.number); f("state", p.state); f("physical_state", p.physical_state); f("link_layer", p.link_layer);
  f("rate_bits_per_second", p.rate_bits_per_second); f("width_and_speed", p.width_and_speed); f("lid", p.lid);
  f("sm_lid", p.sm_lid); f("active_mtu", p.active_mtu); f("gids", p.gids); f("netdev", p.netdev);
  f("counters", p.counters); f("bound_counters", p.bound_counters); f("counter_lifespan_ms", p.counter_lifespan_ms);
  f("cables", p.read_cables);
}
void fields(auto& f, QpPath& p) {
  f("gid", p.gid); f("lid", p.lid); f("host", p.host); f("device", p.device); f("port", p.port);
  f("gid_index", p.gid_index); f("traffic_class", p.traffic_class); f("service_level", p.service_level);
  f("timeout", p.timeout); f("retries", p.retries); f("rnr_retries", p.rnr_retries); f("mtu", p.mtu);
}
// A list of QPs has each of their paths once; see qp_list_line().
void fields(auto& f, Qp& q) {
  f("qpn", q.qpn); f("port", q.port); f("type", q.type); f("state", q.state); f("remote_qpn", q.remote_qpn);
  f("send_psn", q.send_psn); f("receive_psn", q.receive_psn); f("pdn", q.pdn); f("pid", q.pid);
  f("kernel_module", q.kernel_module); f("subtype", q.subtype);
}
void fields(auto& f, QpCount& c) { f("type", c.type); f("state", c.state); f("count", c.count); }
void fields(auto& f, QpTable& t) {
  f("counts", t.counts); f("complete", t.complete); f("coverage", t.coverage);
  f("oldest_read_at_ns", t.oldest_read_at); f("newest_read_at_ns", t.newest_read_at);
}
void fields(auto& f, Srq& s) {
  f("id", s.id); f("type", s.type); f("pdn", s.pdn); f("pid", s.pid); f("kernel_module", s.kernel_module);
  f("attached_qps", s.attached_qps);
}
void fields(auto& f, Job& j) { f("kind", j.kind); f("id", j.id); f("name", j.name); f("namespace", j.pod_namespace); }
void fields(auto& f, CgroupLimit& c) {
  f("path", c.path); f("objects", c.objects); f("max_objects", c.max_objects); f("handles", c.handles);
  f("max_handles", c.max_handles);
}
void fields(auto& f, Process& p) {
  f("pid", p.pid); f("start_ticks", p.start_ticks); f("command", p.command); f("uid", p.uid); f("cgroup", p.cgroup);
  f("job", p.job); f("memlock_limit_bytes", p.memlock_limit_bytes); f("pinned_bytes", p.pinned_bytes);
  f("memlock_exempt", p.memlock_exempt); f("mappings", p.mappings); f("nccl_settings", p.nccl_settings);
  f("nccl_settings_incomplete", p.nccl_settings_incomplete); f("user", p.user);
}
void fields(auto& f, Owner& h) {
  f("kind", h.kind); f("process", h.process); f("attribution", h.attribution); f("kernel_module", h.kernel_module);
  f("candidates", h.candidates); f("qps", h.qps); f("exact", h.exact); f("cqs", h.cqs); f("mrs", h.mrs);
  f("mr_bytes", h.mr_bytes); f("pds", h.pds); f("srqs", h.srqs); f("contexts", h.contexts); f("cm_ids", h.cm_ids);
  f("cgroup_limits", h.cgroup_limits); f("devx_qps", h.devx_qps);
}
void fields(auto& f, Resource& r) { f("used", r.used); f("limit", r.limit); }
void fields(auto& f, Resources& r) {
  for (const ResourceKind kind : all_of_enum<ResourceKind>()) f(name_of(kind), r[kind]);
  f("read_at_ns", r.read_at);
}
void fields(auto& f, AerCounts& a) { f("corrected", a.corrected); f("nonfatal", a.nonfatal); f("fatal", a.fatal); }
void fields(auto& f, PciBridge& b) {
  f("address", b.address); f("gigatransfers", b.gigatransfers); f("max_gigatransfers", b.max_gigatransfers);
  f("width", b.width); f("max_width", b.max_width); f("aer", b.aer);
}
void fields(auto& f, PciFunction& p) {
  f("address", p.address); f("parent_address", p.parent_address); f("virtual_function", p.virtual_function);
  f("vendor_id", p.vendor_id); f("device_id", p.device_id); f("numa_node", p.numa_node);
  f("gigatransfers", p.gigatransfers); f("max_gigatransfers", p.max_gigatransfers); f("width", p.width);
  f("max_width", p.max_width); f("acs_bridges", p.acs_bridges); f("sub_function", p.sub_function);
  f("hidden_vfs", p.hidden_vfs); f("bridges", p.bridges); f("aer", p.aer);
}
void fields(auto& f, FirmwareHealth& h) {
  f("create_qp_failures", h.create_qp_failures); f("last_create_qp_status", h.last_create_qp_status);
  f("last_create_qp_syndrome", h.last_create_qp_syndrome); f("pages", h.pages);
  f("page_allocation_failures", h.page_allocation_failures); f("devx_qps", h.devx_qps);
  f("refused_at_qps", h.refused_at_qps); f("full", h.full);
}
void fields(auto& f, RoutingState& r) {
  f("adaptive_routing", r.adaptive_routing); f("fields", r.fields); f("reason", r.reason); f("read_at_ns", r.read_at);
}
void fields(auto& f, Device& d) {
  f("name", d.name); f("driver", d.driver); f("index", d.index); f("node_guid", d.node_guid);
  f("firmware_version", d.firmware_version); f("board_id", d.board_id); f("hca_type", d.hca_type); f("iwarp", d.iwarp);
  f("management_only", d.management_only); f("pci", d.pci); f("stale", d.stale); f("read_at_ns", d.read_at);
  f("ports", d.ports); f("counters", d.counters); f("resources", d.resources); f("holders", d.owners);
  f("firmware", d.firmware); f("routing", d.routing); f("qp_table", d.qp_table); f("watched_qps", d.watched_qps);
  f("srqs", d.srqs); f("parent", d.parent); f("planes", d.planes); f("devx_qps_at_most", d.devx_qps_at_most);
  f("traced_qps", d.traced_qps);
}
void fields(auto& f, KernelEvent& e) { f("at_ns", e.at); f("kind", e.kind); f("device", e.device); f("text", e.text); }
void fields(auto& f, Blindspot& b) { f("kind", b.kind); f("what", b.what); f("hint", b.hint); }
void fields(auto& f, Absence& a) { f("reason", a.reason); f("hint", a.hint); }
void fields(auto& f, Gpus& g) {
  f("nvidia", g.nvidia); f("amd", g.amd); f("peer_memory", g.peer_memory); f("dma_buf", g.dma_buf);
  f("data_direct", g.data_direct);
}
void fields(auto& f, HealthReporter& r) {
  f("pci_address", r.pci_address); f("device", r.device); f("name", r.name); f("in_error", r.in_error);
  f("errors", r.errors); f("recoveries", r.recoveries); f("dumped_at_ns", r.dumped_at);
}
void fields(auto& f, Host& h) {
  f("name", h.name); f("kernel_release", h.kernel_release); f("boot_id", h.boot_id);
  f("max_map_count", h.max_map_count); f("gpus", h.gpus); f("blindspots", h.blindspots); f("absence", h.absence);
  f("kernel_events", h.kernel_events); f("disabled_readers", h.disabled_readers); f("health", h.health);
}
void fields(auto& f, ReaderStatus& r) {
  f("reader", r.reader); f("device", r.device); f("ok", r.ok); f("error", r.error); f("took_ns", r.took);
  f("last_success_ns", r.last_success);
}
void fields(auto& f, Latency& l) { f("p50_ns", l.p50); f("p99_ns", l.p99); f("max_ns", l.max); }
void fields(auto& f, ProbeResult& r) {
  f("transport", r.transport); f("check", r.check); f("status", r.status); f("device", r.device); f("port", r.port);
  f("peer_host", r.peer_host); f("peer_device", r.peer_device); f("peer_port", r.peer_port); f("cause", r.cause);
  f("detail", r.detail); f("next", r.next); f("latency", r.latency);
}
void fields(auto& f, ProbeRun& r) {
  f("serial", r.serial); f("finished_at_ns", r.finished_at); f("results", r.results); f("error", r.error);
}
void fields(auto& f, VerbFailure& v) {
  f("verb", v.verb); f("errno", v.errno_value); f("request", v.request); f("cause", v.cause); f("proof", v.proof);
  f("syndrome", v.syndrome); f("cgroup", v.cgroup); f("recovered", v.recovered);
}
void fields(auto& f, TraceEvent& e) {
  f("at_ns", e.at); f("kind", e.kind); f("device", e.device); f("port", e.port); f("process", e.process); f("qp", e.qp);
  f("path", e.path); f("failure", e.failure); f("async_event", e.async_event); f("count", e.count);
}
void fields(auto& f, VerbFailureCount& c) {
  f("device", c.device); f("verb", c.verb); f("cause", c.cause); f("count", c.count);
}
void fields(auto& f, Trace& t) { f("recent", t.recent); f("failures", t.failures); f("lost", t.lost); }
void fields(auto& f, Snapshot& s) {
  f("wall_time_ns", s.wall_time); f("taken_at_ns", s.taken_at); f("host", s.host); f("devices", s.devices);
  f("readers", s.readers); f("probes", s.probes); f("probing", s.probing); f("trace", s.trace);
  f("sampling_since_ns", s.sampling_since);
}
// clang-format on

}  // namespace rdmatop::collector
