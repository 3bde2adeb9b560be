#include "collector/trace/refusals.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "collector/trace/records.hpp"
#include "core/units.hpp"

namespace rdmatop::collector {
namespace {

struct Proof {
  std::string_view cause;  ///< Empty where the text is only a fact to go on.
  std::string text;
};

struct FirmwareCommand {
  std::uint16_t opcode;
  std::string_view name;
  std::string_view cause_when_full;
};

// From the kernel's mlx5_ifc.h.
constexpr FirmwareCommand kFirmwareCommands[] = {
    {0x200, "CREATE_MKEY", "mkey_limit"},
    {0x400, "CREATE_CQ", "object_limit"},
    {0x500, "CREATE_QP", "qp_limit"},
    {0x502, "RST2INIT_QP"},
    {0x503, "INIT2RTR_QP"},
    {0x504, "RTR2RTS_QP"},
    {0x700, "CREATE_SRQ", "object_limit"},
    {0x705, "CREATE_XRC_SRQ", "object_limit"},
    {0x710, "CREATE_DCT", "qp_limit"},
    {0x800, "ALLOC_PD", "object_limit"},
    {0x802, "ALLOC_UAR", "uar_limit"},
    {0x80e, "ALLOC_XRCD", "object_limit"},
    {0x816, "ALLOC_TRANSPORT_DOMAIN", "object_limit"},
    {0x90c, "CREATE_RMP", "object_limit"},
    {0xa04, "CREATE_UCTX", "object_limit"},
    {0xa08, "CREATE_UMEM", "object_limit"},
};

const FirmwareCommand* find_firmware_command(std::uint16_t opcode) {
  const FirmwareCommand* command = std::ranges::find(kFirmwareCommands, opcode, &FirmwareCommand::opcode);
  return command != std::end(kFirmwareCommands) ? command : nullptr;
}

std::string firmware_command_name(std::uint16_t opcode) {
  const FirmwareCommand* command = find_firmware_command(opcode);
  return command != nullptr ? std::string(command->name) : fmt::format("command {:#x}", opcode);
}

std::string request_text(const trace_record& r, const QpPath* path) {
  const bool devx = (r.flags & TRACE_DEVX) != 0;
  if (path != nullptr) return fmt::format("to {}, {}", path->peer(), path->settings());
  if (devx && r.kind != TRACE_DESTROY_QP) return "DEVX " + firmware_command_name(r.notes.opcode);
  if (r.kind == TRACE_CREATE_QP)
    return fmt::format("{}, {} send and {} receive entries", name_of(requested_qp(r).type),
                       format_count(r.send_entries), format_count(r.receive_entries));
  if (r.bytes != 0) return format_bytes(r.bytes);
  return r.entries != 0 ? count_of(r.entries, "entry", "entries") : "";
}

std::optional<Proof> by_cgroup(const trace_record& r, const RefusalContext& context) {
  if (r.notes.cgroup_refusal == 0 || r.error != EAGAIN) return std::nullopt;
  const bool handles = r.notes.cgroup_refusal == TRACE_CGROUP_HANDLES;
  const std::string_view resource = handles ? "hca_handle" : "hca_object";
  const CgroupLimit* limit = context.cgroup;
  if (limit == nullptr) return Proof{"cgroup_limit", fmt::format("its rdma cgroup is at its {} limit", resource)};
  return Proof{"cgroup_limit", fmt::format("the rdma cgroup {} is at its limit, {}={}", limit->path, resource,
                                           handles ? limit->max_handles : limit->max_objects)};
}

std::optional<Proof> by_firmware(const trace_record& r) {
  const std::string name = firmware_command_name(r.notes.opcode);
  if (r.notes.firmware_errno == ETIMEDOUT) return Proof{"adapter_failure", "the firmware did not answer " + name};
  if (r.notes.status == 0) return std::nullopt;
  const std::string_view full = r.notes.status == FirmwareHealth::kLimitsExceeded ? "limits exceeded, "
                                : r.notes.status == FirmwareHealth::kNoResources  ? "no resources, "
                                                                                  : "";
  const FirmwareCommand* command = find_firmware_command(r.notes.opcode);
  return Proof{!full.empty() && command != nullptr ? command->cause_when_full : "",
               fmt::format("the firmware refused {}: {}status {:#x}, syndrome {:#x}", name, full, r.notes.status,
                           r.notes.syndrome)};
}

std::optional<Proof> by_size(const trace_record& r, std::string_view verb, const SizeLimits& most) {
  if (r.error != EINVAL && r.error != ENOMEM) return std::nullopt;
  const struct {
    std::uint64_t asked, most;
    std::string_view name, cause = "unsupported_request";
  } sizes[] = {{std::max(r.send_entries, r.receive_entries), most.qp_entries, "max_qp_wr"},
               {r.scatter_entries, most.scatter_entries, "max_sge"},
               {verb == "create_cq" ? r.entries : 0, most.cq_entries, "max_cqe"},
               {verb == "create_srq" ? r.entries : 0, most.srq_entries, "max_srq_wr"},
               {r.bytes, most.mr_bytes, "max_mr_size", "message_too_large"}};
  for (const auto& size : sizes) {
    if (size.most == 0 || size.asked <= size.most) continue;
    return Proof{size.cause, fmt::format("it asked for {}, and the device's {} is {}", format_count(size.asked),
                                         size.name, format_count(size.most))};
  }
  return std::nullopt;
}

std::optional<Proof> by_memlock(const trace_record& r, std::string_view verb, const RefusalContext& context) {
  // The provider pins a hardware queue's memory, whose size the request does not show. No entry is larger than this.
  constexpr std::uint64_t kLargestEntry = 1024;
  const std::uint64_t page = context.page_bytes, limit = r.memlock_limit / page;
  const bool is_region = verb == "reg_mr" || verb == "reg_umem";
  const std::uint64_t entries = std::uint64_t{r.send_entries} + r.receive_entries + r.entries;
  if ((r.flags & TRACE_MEMLOCK_EXEMPT) != 0 || r.memlock_limit == kUnlimited) return std::nullopt;
  if (!is_region && (entries == 0 || context.software)) return std::nullopt;
  // A buffer need not start at a page's start, and a queue also has a doorbell page.
  const std::uint64_t most_pages = is_region ? r.bytes / page + 2 : entries * kLargestEntry / page + 3;
  const bool over = r.pinned_pages > limit || most_pages > limit - r.pinned_pages;
  if (!(r.error == ENOMEM && over) && !(r.error == EPERM && r.memlock_limit == 0)) return std::nullopt;
  return Proof{"memlock_limit", fmt::format("it had {} pinned, and its memlock limit is {}",
                                            format_bytes(r.pinned_pages * page), format_bytes(r.memlock_limit))};
}

std::optional<Proof> by_address(const trace_record& r, const QpPath* path, const RefusalContext& context) {
  if (path == nullptr || !path->gid || (r.flags & TRACE_DEVX) != 0) return std::nullopt;
  const bool is_roce = !path->lid;
  if (is_roce && r.error == ETIMEDOUT)
    return Proof{"no_route", path->address() + " did not answer ARP or neighbour discovery"};
  if (is_roce && (r.error == ENETUNREACH || r.error == EHOSTUNREACH))
    return Proof{"no_route", fmt::format("the interface of GID {} has no route to {}", r.gid_index, path->address())};
  const bool unused = !context.gid_indexes.empty() && !context.gid_indexes.contains(r.gid_index);
  if (r.error == ENODATA || (r.error == EINVAL && unused))
    return Proof{"wrong_gid", fmt::format("the port has no GID at index {}", r.gid_index)};
  return std::nullopt;
}

}  // namespace

VerbFailure explain_failure(const trace_record& record, std::string_view verb, const QpPath* path,
                            const RefusalContext& context) {
  VerbFailure failure{std::string(verb), record.error, request_text(record, path)};
  // What the refuser itself said goes before what follows from the request.
  std::optional<Proof> proof = by_cgroup(record, context);
  if (proof && context.cgroup != nullptr) failure.cgroup = context.cgroup->path;
  if (!proof) proof = by_firmware(record);
  if (!proof) proof = by_size(record, verb, context.sizes);
  if (!proof) proof = by_memlock(record, verb, context);
  if (!proof) proof = by_address(record, path, context);
  if (record.notes.status != 0) failure.syndrome = record.notes.syndrome;
  if (proof) failure.cause = proof->cause;
  if (proof) failure.proof = std::move(proof->text);
  return failure;
}

}  // namespace rdmatop::collector
