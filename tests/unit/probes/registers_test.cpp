#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "catalog/accl_fields.hpp"
#include "probes/registers/routing.hpp"

namespace rdmatop::probes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string register_table(const RegisterRows& rows, std::string_view newline = "\n") {
  std::string text = fmt::format("Sending access register...{0}{0}Field Name | Data    {0}========{0}", newline);
  for (const auto& [name, value] : rows) text += fmt::format("{:<46} | {:#010x}{}", name, value, newline);
  return text + fmt::format("========{}", newline);
}

TEST(RegisterOutput, AFieldIsNotConfusedWithItsSelectBit) {
  const auto values = [](std::uint64_t select, std::uint64_t value) {
    return named_accl_values(*parse_register_table(register_table(
        {{"adaptive_routing_forced_en_field_select", select}, {"Adaptive_routing_forced_en", value}, {"new", 7}},
        "\r\n")));
  };
  EXPECT_THAT(values(1, 0), ElementsAre(Pair(kAdaptiveRoutingField, 0)));
  EXPECT_THAT(values(0, 1), ElementsAre(Pair(kAdaptiveRoutingField, std::nullopt)));
}

TEST(RegisterOutput, ATableParsesWholeOrNotAtAll) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint32_t>& values) {
    RegisterRows rows{{"first", 1}};
    for (const std::uint32_t value : values) rows[fmt::format("field_{}", rows.size())] = value;
    const std::string text = register_table(rows);
    RC_ASSERT(*parse_register_table(text) == rows);
    const auto cut = parse_register_table(text.substr(0, *rc::gen::inRange<std::size_t>(0, text.size())));
    if (cut) RC_ASSERT(*cut == rows);
  }));
  EXPECT_THAT(parse_register_table("====\nfield | N/A\n====\n").error().message, HasSubstr("no register value"));
}

TEST(RegisterOutput, RawWordsDecodeToFields) {
  const AcclValues values =
      *raw_accl_values({{"0x00000000", 0xe21}, {"0x00000004", 0x0700c222}, {"0x00000008", 0x00100000}});
  EXPECT_EQ(values.at("adaptive_routing_forced_en"), 1U);
  EXPECT_EQ(values.at("roce_adp_retrans_en"), 0U);
  EXPECT_EQ(values.at("roce_tx_window_en"), std::nullopt);
  EXPECT_EQ(values.at("ack_dscp"), 48U);
  EXPECT_EQ(values.at("cc_burst_size"), 7U);
  EXPECT_EQ(values.at("cc_probe_mp_mode"), 1U);
  EXPECT_FALSE(raw_accl_values({{"0x00000000", 1}}));
}

TEST(RegisterOutput, EachFailureHasItsOwnMessage) {
  const auto failure = [](const char* err, int status = 1) { return *tool_failure("mstreg", {status, "", err}); };
  EXPECT_THAT(failure("-E- Failed to open device: \"x\", Permission denied").message, HasSubstr("needs root"));
  EXPECT_THAT(failure("read link\n-E- Failed to open device: \"x\", Invalid argument").message,
              HasSubstr("cannot open"));
  EXPECT_THAT(failure("-E- Failed to send access register: Register access bad parameter").message,
              HasSubstr("firmware refused"));
  EXPECT_EQ(failure("\x1b[31m-E- Failed send access register: Register not supported\x1b[0m").errno_value, EOPNOTSUPP);
  EXPECT_EQ(failure("-E- Something new", 0).message, "mstreg failed: Something new");
  EXPECT_EQ(failure("", 139).message, "mstreg exited with 139");
  EXPECT_FALSE(tool_failure("mstreg", {0, "", "mstreg: a warning"}));
}

TEST(RegisterSettings, AValueMustFitItsField) {
  EXPECT_THAT(*parse_accl_settings({"ack_dscp=0x3f,ACK_DSCP_FORCE=on"}),
              ElementsAre(Pair("ack_dscp", 63), Pair("ack_dscp_force", 1)));
  for (const char* refused :
       {"roce_tx_window_en=2", "ack_dscp=64", "ack_dscp=on", "cc_burst_size=3", "ack_dscp=-1",
        "ack_dscp=18446744073709551615", "ack_dscp", "ack_dscp=1,ack_dscp=2", "roce_tx_window_field_select=0"}) {
    EXPECT_FALSE(parse_accl_settings({refused})) << refused;
  }
}

TEST(RegisterWrite, UsesTheLengthThatTheToolReadWith) {
  const RegisterTool tool("/opt/mlxreg");
  EXPECT_THAT(tool.write_command("0000:1a:00.0", {{"ack_dscp", 0, 48}}, {{"adp_retx_profile_select", 0}}),
              ElementsAre("/opt/mlxreg", "-d", "0000:1a:00.0", "--reg_id", "0x402c", "--reg_len", "0x80", "--set",
                          "0x0.0:32=0x200,0x4.10:6=0x30", "--yes"));
}

TEST(RegisterNics, StorageClientsAndUnknownOwnersAnywhereOnTheFunctionCountAsJobs) {
  const auto idle_with = [](const Owner& owner) {
    const Device parent{.name = "mlx5_0", .driver = "mlx5", .pci = PciFunction{"0000:1a:00.0"}};
    Snapshot snapshot{.devices = {parent, parent}};
    snapshot.devices[1].name = "sub_function";
    snapshot.devices[1].owners = {owner};
    snapshot.devices[1].resources[ResourceKind::Qp].used = owner.qps;
    return static_cast<bool>(require_idle(nic_of(parent), snapshot, "/nonexistent"));
  };
  EXPECT_TRUE(idle_with({.kind = OwnerKind::Kernel, .kernel_module = "ib_core", .qps = 1}));
  EXPECT_TRUE(idle_with({.kind = OwnerKind::Kernel, .kernel_module = "ib_srpt", .pds = 1}));
  EXPECT_FALSE(idle_with({.kind = OwnerKind::Kernel, .kernel_module = "nvme_rdma", .qps = 8}));
  EXPECT_FALSE(idle_with({.kind = OwnerKind::Unknown, .qps = 8}));
  EXPECT_FALSE(idle_with({.process = {.pid = ::getpid() + 1, .command = "python3"}}));
}

Device connectx_with_role(const std::string& name, const std::string& pci, PortRole role) {
  return {.name = name,
          .driver = "mlx5",
          .pci = PciFunction{pci},
          .ports = {{.link_layer = LinkLayer::Ethernet, .role = role}}};
}

std::vector<std::string> names_in(const Result<NicSelection>& selection) {
  std::vector<std::string> names;
  for (const Nic& nic : selection->nics) names.push_back(nic.identity.name);
  return names;
}

TEST(RegisterNics, ADeviceWithNoDataPortIsSkippedUnlessNamed) {
  Snapshot snapshot{.devices = {connectx_with_role("data", "0000:1a:00.0", PortRole::Data),
                                connectx_with_role("nvlink", "0000:1b:00.0", PortRole::Management),
                                connectx_with_role("spare", "0000:1c:00.0", PortRole::Unused),
                                connectx_with_role("vf", "0000:1a:00.2", PortRole::Unused)}};
  snapshot.devices.back().assignable = true;
  const auto select = [&](std::vector<std::string> words) {
    return select_nics(snapshot, {std::move(words)}, "/nonexistent");
  };
  EXPECT_THAT(names_in(select({})), ElementsAre("data"));
  EXPECT_THAT(select({})->skipped, ElementsAre("nvlink", "spare", "vf"));
  EXPECT_THAT(names_in(select({"*"})), ElementsAre("data", "spare"));
  EXPECT_THAT(names_in(select({"nvlink", "vf"})), ElementsAre("nvlink", "vf"));
  EXPECT_THAT(select({"nv*"}).error().message, HasSubstr("no selected device has a data port"));
}

TEST(RegisterNics, ANamePicksEveryFunctionThatTheDeviceSpans) {
  namespace fs = std::filesystem;
  const fs::path root = fs::path(testing::TempDir()) / fmt::format("rdmatop-functions-{}", ::getpid());
  const auto add_function = [&](const std::string& pci, const char* mark) {
    const fs::path folder = root / "bus/pci/devices" / pci;
    fs::create_directories(folder / "net");
    fs::create_directories(folder / mark);
    fs::create_symlink("../../drivers/mlx5_core", folder / "driver");
  };
  add_function("0000:1a:00.0", "infiniband");
  add_function("0000:1a:00.1", "net");
  add_function("0000:1a:00.2", "infiniband");
  add_function("0000:1a:00.3", "physfn");
  add_function("0000:1b:00.1", "net");
  const Snapshot snapshot{.devices = {connectx_with_role("bond", "0000:1a:00.0", PortRole::Data)}};
  const Result<NicSelection> by_name = select_nics(snapshot, {{"bond"}}, root);
  EXPECT_THAT(names_in(by_name), ElementsAre("bond", "0000:1a:00.1"));
  EXPECT_EQ(by_name->nics.back().identity.part_of, "bond");
  EXPECT_THAT(names_in(select_nics(snapshot, {{"0000:1a:00.0"}}, root)), ElementsAre("bond"));
  EXPECT_FALSE(select_nics(snapshot, {{}, {"bond"}}, root));
  fs::remove_all(root);
}

TEST(Subprocess, EndlessOutputIsRefused) {
  EXPECT_EQ(run_program({*find_on_path("yes")}, 60s).error().errno_value, EFBIG);
}

TEST(Subprocess, AProgramThatIgnoresSigtermIsStillEnded) {
  EXPECT_EQ(run_program({"/bin/sh", "-c", "trap '' TERM; sleep 600"}, 100ms).error().errno_value, ETIMEDOUT);
}

}  // namespace
}  // namespace rdmatop::probes
