#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "cli/config/config_file.hpp"
#include "core/text.hpp"

namespace rdmatop::cli {
namespace {

RC_GTEST_PROP(Config, ReadsBackTheValuesThatItWrites, ()) {
  const auto text = rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1#=,[]|*./ "))));
  const auto value = rc::gen::map(text, [](const std::string& inner) { return "x" + inner + "x"; });
  const auto values = *rc::gen::nonEmpty(rc::gen::container<std::vector<std::string>>(value));
  const Result<ConfigFile> file = parse_config("\n[probe.listen]\nkey = " + toml_value(values) + " # \"", "f");
  RC_ASSERT(file->entries.at(0).values == values);
  RC_ASSERT(file->entries.at(0).command == "probe listen");
  RC_ASSERT(file->entries.at(0).line == 3U);
}

RC_GTEST_PROP(Config, TakesAnyTextOrNamesItsLine, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("aa==[[]]\"'`#;,.\\ \n\n+-")));
  const Result<ConfigFile> file = parse_config(text, "f");
  if (!file) RC_ASSERT(file.error().message.starts_with("f, line "));
}

}  // namespace
}  // namespace rdmatop::cli
