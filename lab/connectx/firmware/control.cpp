#include "firmware/control.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "firmware/events.hpp"
#include "firmware/init_segment.hpp"
#include "firmware/pci.hpp"
#include "firmware/port.hpp"

namespace {

u64 parse_number(const std::string& word) {
  std::size_t used = 0;
  const u64 value = std::stoull(word, &used, 0);
  if (used != word.size()) throw std::runtime_error("not a number: " + word);
  return value;
}

/// The words after the verb and the NIC, and the output so far.
struct Call {
  std::vector<std::string> words;
  std::string output;

  const std::string& word(std::size_t i) const {
    if (i >= words.size()) throw std::runtime_error("too few arguments");
    return words[i];
  }
  u64 number(std::size_t i) const { return parse_number(word(i)); }
  u32 opcode(std::size_t i) const { return find_opcode(word(i)); }
  bool is(std::size_t i, const std::string& yes, const std::string& no) const {
    if (word(i) != yes && word(i) != no) throw std::runtime_error("expected " + yes + " or " + no);
    return word(i) == yes;
  }
  void print_count(u64 count, const std::string& name) { output += std::to_string(count) + " " + name + "\n"; }
};

// Each word is FIELD (print it), FIELD=N, FIELD+=N, or for a wide field FIELD=TEXT.
void edit_fields(Nic& nic, Call& call) {
  u8* page = nic.page(call.word(0));
  const std::string layout = call.word(0).substr(0, call.word(0).find('@'));
  for (const std::string& word : std::vector(call.words.begin() + 1, call.words.end())) {
    const std::size_t end = word.find_first_of("+=");
    const Field field = find_field(layout, word.substr(0, end));
    const std::string value = word.substr(word.find('=') + 1);
    if (end == std::string::npos) {
      call.output += std::to_string(get(page, field)) + "\n";
    } else if (field.bits > 64) {
      std::strncpy(reinterpret_cast<char*>(page) + field.offset / 8, value.c_str(), field.bits / 8);
    } else if (word[end] == '+') {
      add(page, field, parse_number(value));
    } else {
      put(page, field, parse_number(value));
    }
  }
}

void write_hex(u8* page, u64 offset, const std::string& hex) {
  if (offset + hex.size() / 2 > kPageSize) throw std::runtime_error("beyond the page");
  for (std::size_t i = 0; i + 1 < hex.size(); i += 2) page[offset + i / 2] = parse_number("0x" + hex.substr(i, 2));
}

ram_pci_slot& chosen_slot(Nic& nic, const Call& call) {
  return call.is(0, "port", "nic") ? *nic.root_port : *nic.function;
}

void load_profile(Nic& nic, Call& call) {
  std::ifstream file(call.word(0));
  if (!file) throw std::runtime_error("cannot read " + call.word(0));
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line[0] == '#') continue;
    std::ranges::replace(line, '%', "123456789abcdef"[nic.index]);
    control(line.insert(std::min(line.find(' '), line.size()), " " + std::to_string(nic.index)));
  }
}

void list_commands(Nic& nic, Call& call) {
  for (const auto& [key, count] : nic.command_counts) {
    const auto& [opcode, id] = key;
    call.print_count(count, opcode_name(opcode) + (nic.registers.contains(id) ? ":" + nic.registers[id] : ""));
  }
  nic.command_counts.clear();
}

void list_objects(Nic& nic, Call& call) {
  for (const auto& [create, used] : nic.numbers) call.print_count(used.size(), opcode_name(create));
}

void list_accl_writes(Nic& nic, Call& call) {
  std::ostringstream lines;
  for (const auto& [select, value] : nic.accl_writes) lines << std::hex << "0x" << select << " 0x" << value << "\n";
  call.output = lines.str();
  nic.accl_writes.clear();
}

void add_defect(Nic& nic, Call& call) {
  static const std::map<std::string, Defect> kDefects{
      {"corrupts-data", Defect::CorruptsData},       {"mixes-up-srqs", Defect::MixesUpSrqs},
      {"names-wrong-qp", Defect::NamesWrongQp},      {"finds-no-receive", Defect::FindsNoReceive},
      {"refuses-accl", Defect::RefusesAccl},         {"ignores-accl", Defect::IgnoresAccl},
      {"changes-more-accl", Defect::ChangesMoreAccl}};
  if (!kDefects.contains(call.word(0))) throw std::runtime_error("no such defect: " + call.word(0));
  nic.faults.defects.insert(kDefects.at(call.word(0)));
}

void hang(Nic& nic, Call& call) {
  if (call.word(0) == "all") {
    nic.faults.all_hang = true;
  } else {
    nic.faults.hanging.insert(call.opcode(0));
  }
}

void set_health(Nic& nic, Call& call) {
  if (call.word(0) == "stall") {
    nic.faults.health_stalled = true;
  } else if (call.word(0) == "reset") {
    reset(nic);
  } else {
    report_syndrome(nic, call.number(0), call.words.back() == "fatal");
  }
}

void inject_event(Nic& nic, Call& call) {
  EventData data{};
  for (std::size_t i = 2; i < call.words.size(); ++i) data.at(i - 2) = call.number(i);
  post_event(nic, call.number(0) & 63, call.number(1), data);
}

void save(Nic& nic, Call& /*call*/) {
  nic.saved = {static_cast<const Settings&>(nic), *nic.function, *nic.root_port, announced_timeout(nic)};
  nic.command_counts.clear();
  nic.driver_changed = false;
}

void restore(Nic& nic, Call& call) {
  if (!nic.saved) throw std::runtime_error("nothing was saved");
  nic.faults = {};
  update_link(nic, true, true);
  static_cast<Settings&>(nic) = nic.saved->settings;
  nic.command_counts.clear();
  nic.accl_writes.clear();
  if (nic.driver_changed) call.output = "restart the driver\n";
}

void power_cycle(Nic& nic, Call& call) {
  reset(nic);
  restore(nic, call);
  *nic.function = nic.saved->function;
  *nic.root_port = nic.saved->root_port;
  announce_timeout(nic, nic.saved->command_timeout);
}

struct Verb {
  void (*run)(Nic& nic, Call& call);
  bool changes_driver = false;
};
constexpr bool kChangesDriver = true;

const std::map<std::string, Verb> kVerbs{
    {"load", {load_profile}},
    {"field", {edit_fields}},
    {"bytes", {[](Nic& nic, Call& call) { write_hex(nic.page(call.word(0)), call.number(1), call.word(2)); }}},
    {"register", {[](Nic& nic, Call& call) { nic.registers[call.number(0)] = call.word(1); }}},
    {"config",
     {[](Nic& nic, Call& call) { write_hex(chosen_slot(nic, call).config, call.number(1), call.word(2)); },
      kChangesDriver}},
    {"pcie",
     {[](Nic& nic, Call& call) { set_pcie_link(chosen_slot(nic, call), call.number(1), call.number(2)); },
      kChangesDriver}},
    {"timeout", {[](Nic& nic, Call& call) { announce_timeout(nic, call.number(0)); }, kChangesDriver}},
    {"commands", {list_commands}},
    {"objects", {list_objects}},
    {"accl-writes", {list_accl_writes}},
    {"defect", {add_defect}},
    {"lose-flow", {[](Nic& nic, Call& call) { nic.faults.lost_flow = call.number(0); }}},
    {"rail", {[](Nic& nic, Call& call) { nic.rail = call.number(0); }}},
    {"subnet", {[](Nic& nic, Call& call) { nic.subnet = call.number(0); }, kChangesDriver}},
    {"limit", {[](Nic& nic, Call& call) { nic.limits[call.opcode(0)] = call.number(1); }}},
    {"fail",
     {[](Nic& nic, Call& call) { nic.faults.failing[call.opcode(0)] = {u8(call.number(1)), u32(call.number(2))}; }}},
    {"hang", {hang, kChangesDriver}},
    {"delay", {[](Nic& nic, Call& call) { nic.faults.command_delay = call.number(0); }}},
    {"mend", {[](Nic& nic, Call& /*call*/) { nic.faults = {}; }}},
    {"link", {[](Nic& nic, Call& call) { update_link(nic, call.is(0, "up", "down"), nic.enabled); }}},
    {"blackhole", {[](Nic& nic, Call& call) { nic.black_hole = call.is(0, "on", "off"); }}},
    {"health", {set_health, kChangesDriver}},
    {"event", {inject_event}},
    {"save", {save}},
    {"restore", {restore}},
    {"power-cycle", {power_cycle}},
};

}  // namespace

std::string control(const std::string& line) {
  std::istringstream words(line);
  std::string name, index;
  words >> name >> index;
  if (name == "add") {
    reset(add_nic());
    return "";
  }
  const auto verb = kVerbs.find(name);
  if (verb == kVerbs.end()) throw std::runtime_error("no such command: " + name);
  if (index.empty() || parse_number(index) >= nics.size()) throw std::runtime_error("no such NIC: " + index);
  Nic& nic = nics[parse_number(index)];
  Call call{{std::istream_iterator<std::string>(words), {}}};
  nic.driver_changed |= verb->second.changes_driver;
  verb->second.run(nic, call);
  return call.output;
}
