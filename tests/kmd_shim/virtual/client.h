#pragma once

// A small client of the radeon kernel driver that shares no code with TeraCL's, for streams that it would never write.

#include <gmock/gmock.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/r600/isa/program.h"

namespace teracl::vgpu::testing {

using Words = std::vector<std::uint32_t>;

// The test program's cards, in node order. A fault that lasts gets a card to itself.
enum class TestCard { Cayman, Cypress, Cedar, Unplugged, Forbidden, Old };

[[nodiscard]] std::string node_path(TestCard card);

struct Listed {
  std::uint32_t handle;
  std::uint32_t read_domains = 4;
  std::uint32_t write_domain = 4;
};

// What an ioctl gave, and what the card logged meanwhile.
struct Outcome {
  int error = 0;
  std::string log;
};
std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

MATCHER(Succeeds, "") { return arg.error == 0 && arg.log.empty(); }
MATCHER_P2(FailsWith, error, text, "") { return arg.error == error && arg.log.find(text) != std::string::npos; }
MATCHER_P(Breaks, rule, "") {
  return arg.error == EINVAL && arg.log.find(std::string("[") + rule + "]") != std::string::npos;
}

class Client {
 public:
  explicit Client(TestCard card);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] int file() const { return file_; }
  // Without libdrm's retries.
  Outcome call(unsigned long request, void* argument) const;
  [[nodiscard]] std::uint32_t info(std::uint32_t request) const;

  [[nodiscard]] std::uint32_t create(std::uint64_t bytes = 4096, std::uint32_t domain = 4) const;
  // The buffer's first page.
  [[nodiscard]] std::span<std::uint32_t> map(std::uint32_t handle);
  // Pads the stream, unless `flags` is given.
  Outcome submit(Words stream, const std::vector<Listed>& buffers, Words flags = {}) const;
  Outcome wait(std::uint32_t handle) const;

  bool keeps_log = true;  // which only one thread at a time can

 private:
  int file_;
  std::vector<void*> mappings_;
};

[[nodiscard]] Words packet(std::uint32_t opcode, const Words& body, bool compute = false);
[[nodiscard]] Words relocation(std::uint32_t index);
[[nodiscard]] Words config_registers(std::uint32_t address, const Words& values);
[[nodiscard]] Words context_registers(std::uint32_t address, const Words& values, bool compute = true);
[[nodiscard]] Words event(std::uint32_t type);
[[nodiscard]] Words surface_sync(std::uint32_t control);
// `from` and `to` count relocations.
[[nodiscard]] Words copy(std::uint32_t from, std::uint32_t to, std::uint32_t bytes, bool sync = true);
[[nodiscard]] Words operator+(Words first, const Words& second);

// A stream that adds a constant to 64 dwords, in labelled parts that a test can drop or replace.
class Launch {
 public:
  enum Relocations : std::uint32_t { kOutput, kInput, kConstants, kCode, kSpare };
  static constexpr std::uint32_t kItems = 64;
  static constexpr std::uint32_t kAddend = 1000;

  explicit Launch(TestCard card);

  [[nodiscard]] Words& part(std::string_view label);
  [[nodiscard]] Words words() const;
  [[nodiscard]] static r600::Program program(r600::Family family);
  void load(const r600::Program& program);
  [[nodiscard]] std::span<std::uint32_t> map(Relocations buffer) { return client.map(buffers[buffer].handle); }

  Outcome submit() const { return client.submit(words(), buffers); }
  Outcome wait() const { return client.wait(buffers[kOutput].handle); }

  Client client;
  std::vector<Listed> buffers;
  const r600::Family family;

 private:
  std::vector<std::pair<std::string_view, Words>> parts_;
};

}  // namespace teracl::vgpu::testing
