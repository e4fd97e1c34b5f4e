#include "dump_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include <weft/dump.hpp>
#include <weft/pack_reader.hpp>

#include "console.hpp"

namespace weft::tool {
namespace {

// Stops as soon as no more bytes could make it a buffer, so an endless device is no trouble.
std::error_code read_buffer(const std::string& path, std::vector<std::byte>& bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             std::fclose};
  if (!file) return {errno, std::system_category()};
  std::array<std::byte, 64 << 10> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get())) {
    bytes.insert(bytes.end(), piece.data(), piece.data() + size);
    const std::error_code header = pack_reader{bytes}.error();
    if (header && header != pack_errc::truncated) return header;
  }
  if (std::ferror(file.get()) != 0) return {errno, std::system_category()};
  return {};
}

}  // namespace

void dump_file(const std::string& path) {
  std::vector<std::byte> bytes;
  std::string text;
  std::error_code error = read_buffer(path, bytes);
  if (!error) error = dump(bytes, text);
  if (!text.empty()) say(std::string_view{text}.substr(0, text.size() - 1));
  if (error) throw std::system_error{error, fmt::format("{:?}", path)};
}

}  // namespace weft::tool
