// The language of the profiles and of tests: one command a line. ../README.md lists the commands.
#include <cstdio>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "model.hpp"

namespace {

using std::string;
using Words = std::vector<string>;

u64 number(const string& word) {
  size_t used = 0;
  const u64 value = std::stoull(word, &used, 0);
  if (used != word.size()) throw std::runtime_error("not a number: " + word);
  return value;
}

u32 opcode(const string& name) {
  for (const named_opcode* each = named_opcodes; each->name; ++each)
    if (name == each->name) return each->opcode;
  throw std::runtime_error("no such opcode: " + name);
}

// Finds a.b.c in a layout. A counter that is split in NAME_high and NAME_low goes by NAME.
Field find_field(const string& layout, const string& path) {
  const string name = path.substr(0, path.find('.')), high = name + "_high";
  for (const named_field* each = named_fields; each->name; ++each) {
    if (strcmp(each->layout, layout.c_str())) continue;
    if (high == each->name) return {each->offset, 64};
    if (name != each->name) continue;
    if (name == path) return {each->offset, each->bits};
    const Field inner = find_field(each->type, path.substr(name.size() + 1));
    return {each->offset + inner.offset, inner.bits};
  }
  throw std::runtime_error("mlx5_ifc.h has no " + layout + "." + name);
}

// Each word is FIELD (print it), FIELD=N, FIELD+=N, or for a wide field FIELD=TEXT.
string edit(Nic& nic, const Words& words) {
  u8* page = nic.page(words.at(2));
  string answer;
  for (size_t i = 3; i < words.size(); ++i) {
    const size_t end = words[i].find_first_of("+=");
    const Field field = find_field(words[2].substr(0, words[2].find('@')), words[i].substr(0, end));
    const string value = words[i].substr(words[i].find('=') + 1);
    if (end == string::npos)
      answer += std::to_string(get(page, field)) + "\n";
    else if (field.bits > 64)
      strncpy((char*)page + field.offset / 8, value.c_str(), field.bits / 8);
    else if (words[i][end] == '+')
      add(page, field, number(value));
    else
      put(page, field, number(value));
  }
  return answer;
}

void set_health(Nic& nic, const Words& words) {
  u8* health = nic.bar + kHealth;
  if (words.at(2) == "stall") {
    nic.heartbeat = false;
  } else if (words[2] == "reset") {  // as if the firmware had restarted under the driver
    reset(nic);
  } else {
    store32(health + 0x30, 0x1c2703ea);
    health[0x38] = (words.size() > 3 && words[3] == "fatal" ? 0x80 : 0) | 0x08 | 3;  // severity: error
    health[0x3d] = number(words[2]);
  }
}

string tally(Nic& nic) {
  string answer;
  for (auto [key, count] : nic.tally)
    answer += std::to_string(count) + " " + opcode_name(key >> 16) +
              (key & 0xffff && nic.registers.contains(key & 0xffff) ? ":" + nic.registers[key & 0xffff] : "") + "\n";
  nic.tally.clear();
  return answer;
}

void mend(Nic& nic) { nic.hung.clear(), nic.failing.clear(), nic.command_delay = 0, nic.heartbeat = true; }

void save(Nic& nic) {
  nic.saved_pages = nic.pages;
  nic.saved_limits = nic.limits;
  nic.saved_config = {Bytes(nic.function->config, nic.function->config + 4096),
                      Bytes(nic.root_port->config, nic.root_port->config + 4096)};
  nic.driver_changed = false;
}

string restore(Nic& nic) {
  if (nic.saved_pages.empty()) throw std::runtime_error("nothing was saved");
  mend(nic);
  nic.black_hole = false;
  update_link(nic, true, true);
  nic.pages = nic.saved_pages;
  nic.limits = nic.saved_limits;
  nic.tally.clear();
  return nic.driver_changed ? "restart the driver\n" : "";
}

void power_cycle(Nic& nic) {
  reset(nic);
  if (nic.saved_pages.empty()) return;
  restore(nic);
  memcpy(nic.function->config, nic.saved_config[0].data(), 4096);
  memcpy(nic.root_port->config, nic.saved_config[1].data(), 4096);
}

string run(const Words& words) {
  const string& verb = words[0];
  if (verb == "add") return add_nic(), "";
  Nic& nic = nics.at(number(words.at(1)));
  const auto argument = [&](size_t i) { return number(words.at(i)); };
  const auto slot = [&]() -> ram_pci_slot& { return words.at(2) == "port" ? *nic.root_port : *nic.function; };
  const auto write_hex = [&](u8* page, u64 offset, const string& hex) {
    if (offset + hex.size() / 2 > 4096) throw std::runtime_error("beyond the page");
    for (size_t i = 0; i + 1 < hex.size(); i += 2) page[offset + i / 2] = number("0x" + hex.substr(i, 2));
  };

  if (verb == "health" || verb == "config" || verb == "pcie" || verb == "hang" || verb == "timeout")
    nic.driver_changed = true;
  if (verb == "save") return save(nic), "";
  if (verb == "restore") return restore(nic);
  if (verb == "power-cycle") return power_cycle(nic), "";
  if (verb == "field") return edit(nic, words);
  if (verb == "commands") return tally(nic);
  if (verb == "objects") {
    string answer;
    for (auto& [create, used] : nic.numbers) answer += std::to_string(used.size()) + " " + opcode_name(create) + "\n";
    return answer;
  }
  if (verb == "load") {  // a profile has the same commands, less the NIC's number, for which % stands in values
    std::ifstream file(words.at(2));
    if (!file) throw std::runtime_error("cannot read " + words[2]);
    for (string line; std::getline(file, line);) {
      if (line.empty() || line[0] == '#') continue;
      for (char& letter : line) letter = letter == '%' ? "123456789abcdef"[nic.index] : letter;
      control(line.insert(line.find(' '), " " + words[1]));
    }
  } else if (verb == "bytes")
    write_hex(nic.page(words.at(2)), argument(3), words.at(4));
  else if (verb == "config")
    write_hex(slot().config, argument(3), words.at(4));
  else if (verb == "pcie")
    set_pcie_link(slot(), argument(3), argument(4));
  else if (verb == "register")
    nic.registers[argument(2)] = words.at(3);
  else if (verb == "link")
    update_link(nic, words.at(2) == "up", nic.enabled);
  else if (verb == "blackhole")
    nic.black_hole = words.at(2) == "on";
  else if (verb == "health")
    set_health(nic, words);
  else if (verb == "limit")
    nic.limits[opcode(words.at(2))] = argument(3);
  else if (verb == "fail")
    nic.failing[opcode(words.at(2))] = {u8(argument(3)), u32(argument(4))};
  else if (verb == "hang")
    nic.hung.insert(words.at(2) == "all" ? 0 : opcode(words[2]));
  else if (verb == "delay")
    nic.command_delay = argument(2);
  else if (verb == "mend")
    mend(nic);
  else if (verb == "timeout")
    store32(nic.bar + kTimeouts, argument(2)), store32(nic.bar + kTimeouts + 4, 2000);
  else if (verb == "event") {
    std::array<u32, 7> data{};
    for (size_t i = 4; i < words.size(); ++i) data.at(i - 4) = argument(i);
    post_event(nic, argument(2) & 63, argument(3), data);
  } else
    throw std::runtime_error("no such command: " + verb);
  return "";
}

}  // namespace

string control(const string& line) {
  Words words;
  std::istringstream stream(line);
  for (string word; stream >> word;) words.push_back(word);
  return words.empty() ? "" : run(words);
}
