// Writes a recording of the invented host of story.hpp, for the live view's tests and benchmark.
#include <cstdio>
#include <string>

#include "collector/recording/writer.hpp"
#include "tests/tools/fakehost/story.hpp"

namespace {

using namespace rdmatop;

Status write_story(const std::string& path, int samples, const story::Shape& shape) {
  constexpr std::uint32_t kLongList = 1000;
  collector::RecordingWriter writer = TRY(collector::RecordingWriter::create(path));
  const auto listed_once = shape.qps > kLongList ? story::qp_table(shape, 0) : nullptr;
  for (int second = 0; second < samples; ++second) TRY(writer.append(story::snapshot_at(shape, second, listed_once)));
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: fakehost FILE SAMPLES DEVICES QPS\n", stderr);
    return 2;
  }
  const story::Shape shape{std::stoi(argv[3]), static_cast<std::uint32_t>(std::stoul(argv[4]))};
  const Status written = write_story(argv[1], std::stoi(argv[2]), shape);
  if (!written) std::fprintf(stderr, "fakehost: %s\n", written.error().message.c_str());
  return written ? 0 : 1;
}
