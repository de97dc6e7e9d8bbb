#include "tests/kmd_shim/virtual/client.h"

#include <fcntl.h>
#include <radeon_drm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cstdlib>
#include <numeric>
#include <system_error>

#include "compiler/r600/isa/encoding.h"
#include "kmd_shim/virtual/settings.h"

namespace teracl::vgpu::testing {
namespace {

constexpr std::size_t kPage = 4096;

// The program links to the card's library, which reads this when a node is first looked for.
[[maybe_unused]] const int kChosen = setenv(kChipsVariable, "cayman,cypress,cedar,barts,barts,barts", 1);

void require(bool done, const char* what) {
  if (!done) throw std::system_error(errno, std::generic_category(), what);
}

std::uint64_t address_of(const void* object) { return reinterpret_cast<std::uintptr_t>(object); }

}  // namespace

std::string node_path(TestCard card) { return "/dev/dri/renderD" + std::to_string(128 + static_cast<int>(card)); }

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << "error " << outcome.error << ", log '" << outcome.log << "'";
}

Client::Client(TestCard card) : file_(open(node_path(card).c_str(), O_RDWR)) { require(file_ >= 0, "open"); }

Client::~Client() {
  for (void* mapping : mappings_) munmap(mapping, kPage);
  close(file_);
}

Outcome Client::call(unsigned long request, void* argument) const {
  if (keeps_log) ::testing::internal::CaptureStderr();
  const int error = ioctl(file_, request, argument) == 0 ? 0 : errno;
  return {error, keeps_log ? ::testing::internal::GetCapturedStderr() : ""};
}

std::uint32_t Client::info(std::uint32_t request) const {
  std::uint32_t value = 0;
  drm_radeon_info info{request, 0, address_of(&value)};
  require(ioctl(file_, DRM_IOCTL_RADEON_INFO, &info) == 0, "INFO");
  return value;
}

std::uint32_t Client::create(std::uint64_t bytes, std::uint32_t domain) const {
  drm_radeon_gem_create request{bytes, kPage, 0, domain, 0};
  require(ioctl(file_, DRM_IOCTL_RADEON_GEM_CREATE, &request) == 0, "GEM_CREATE");
  return request.handle;
}

std::span<std::uint32_t> Client::map(std::uint32_t handle) {
  drm_radeon_gem_mmap request{handle, 0, 0, kPage, 0};
  require(ioctl(file_, DRM_IOCTL_RADEON_GEM_MMAP, &request) == 0, "GEM_MMAP");
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file_, static_cast<off_t>(request.addr_ptr));
  require(page != MAP_FAILED, "mmap");
  mappings_.push_back(page);
  return {static_cast<std::uint32_t*>(page), kPage / 4};
}

Outcome Client::submit(Words stream, const std::vector<Listed>& buffers, Words flags) const {
  if (flags.empty()) {
    flags = {RADEON_CS_KEEP_TILING_FLAGS, RADEON_CS_RING_GFX};
    stream.resize((stream.size() + 7) / 8 * 8, 0x80000000);
  }
  Words listed;
  for (const Listed& buffer : buffers)
    listed = listed + Words{buffer.handle, buffer.read_domains, buffer.write_domain, 0};
  const auto chunk = [](std::uint32_t id, const Words& words) {
    return drm_radeon_cs_chunk{id, static_cast<std::uint32_t>(words.size()), address_of(words.data())};
  };
  const std::array chunks{chunk(RADEON_CHUNK_ID_IB, stream), chunk(RADEON_CHUNK_ID_RELOCS, listed),
                          chunk(RADEON_CHUNK_ID_FLAGS, flags)};
  const std::array addresses{address_of(chunks.data()), address_of(&chunks[1]), address_of(&chunks[2])};
  drm_radeon_cs request{3, 0, address_of(addresses.data()), 0, 0};
  return call(DRM_IOCTL_RADEON_CS, &request);
}

Outcome Client::wait(std::uint32_t handle) const {
  drm_radeon_gem_wait_idle request{handle, 0};
  return call(DRM_IOCTL_RADEON_GEM_WAIT_IDLE, &request);
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words packet(std::uint32_t opcode, const Words& body, bool compute) {
  return Words{0xC0000000 | static_cast<std::uint32_t>(body.size() - 1) << 16 | opcode << 8 | (compute ? 2U : 0U)} +
         body;
}

Words relocation(std::uint32_t index) { return packet(0x10, {4 * index}); }

Words config_registers(std::uint32_t address, const Words& values) {
  return packet(0x68, Words{(address - 0x8000) / 4} + values);
}

Words context_registers(std::uint32_t address, const Words& values, bool compute) {
  return packet(0x69, Words{(address - 0x28000) / 4} + values, compute);
}

Words event(std::uint32_t type) { return packet(0x46, {type}); }

Words surface_sync(std::uint32_t control) { return packet(0x43, {control, 0xFFFFFFFF, 0, 10}); }

Words copy(std::uint32_t from, std::uint32_t to, std::uint32_t bytes, bool sync) {
  return packet(0x41, {0, sync ? 0x80000000 : 0, 0, 0, bytes}) + relocation(from) + relocation(to);
}

Launch::Launch(TestCard card)
    : client(card), family(card == TestCard::Cayman ? r600::Family::Cayman : r600::Family::Evergreen) {
  for (std::uint32_t i = 0; i <= kSpare; ++i) buffers.push_back({client.create()});
  const std::span input = map(kInput);
  std::iota(input.begin(), input.end(), 0);
  map(kConstants)[0] = kAddend;
  load(program(family));

  const bool cayman = family == r600::Family::Cayman;
  const std::uint32_t waves = card == TestCard::Cedar ? 2 : 1;
  const auto on_evergreen = [&](const Words& words) { return cayman ? Words() : words; };
  parts_ = {
      {"context control", packet(0x28, {0x80000000, 0x80000000})},
      {"sq config", config_registers(0x8C00, {card == TestCard::Cypress ? 3U : 2U, 0x40000000})},
      {"dynamic gprs", config_registers(0x8D8C, {0x100})},
      {"gpr limits", on_evergreen(context_registers(0x28838, {0x3DEF7BDE}))},
      {"wave budget", on_evergreen(config_registers(0x8C1C, {128 << 8}))},
      {"stack budget", on_evergreen(config_registers(0x8C28, {256 << 16}))},
      {"lds budget", cayman ? context_registers(0x286FC, {0xFF00}) : config_registers(0x8E2C, {8192 << 16})},
      {"depth", context_registers(0x28800, {0}, false)},
      {"primitive", config_registers(0x8958, {1})},
      {"gs mode", context_registers(0x28A40, {0x24000})},
      {"stages", context_registers(0x28B54, {2})},
      {"inputs", context_registers(0x286E8, {7})},
      {"rat",
       context_registers(0x28C60, {0, 127, 0, 0, 0x04104134, 0x10, 1023}) + relocation(kOutput) + relocation(kOutput)},
      {"target mask", context_registers(0x28238, {0xF})},
      {"resource", packet(0x6D, {816 * 8, 0, 4095, 4 << 8, 0x3440, 0, 0, 0, 0xC0000000}, true) + relocation(kInput)},
      {"constant size", context_registers(0x28FC0, {1})},
      {"constants", context_registers(0x28F40, {0}) + relocation(kConstants)},
      {"program", context_registers(0x288D0, {0, 0x200102, 0}) + relocation(kCode)},
      {"indices", config_registers(0x8970, {kItems})},
      {"start", config_registers(0x899C, {0, 0, 0})},
      {"group items", config_registers(0x89AC, {kItems})},
      {"group shape", context_registers(0x286EC, {kItems, 1, 1})},
      {"lds", context_registers(0x288E8, {waves << 14})},
      {"before", {}},
      {"dispatch", packet(0x15, {1, 1, 1, 1}, true)},
      {"wait", event(0x407)},
      {"dealloc", cayman ? packet(0x14, {0}, true) : Words()},
      {"after", {}},
  };
}

Words& Launch::part(std::string_view label) {
  for (auto& [name, words] : parts_) {
    if (name == label) return words;
  }
  throw std::invalid_argument(std::string(label));
}

Words Launch::words() const {
  Words all;
  for (const auto& [name, words] : parts_) all = all + words;
  return all;
}

r600::Program Launch::program(r600::Family family) {
  using namespace r600;
  const Fetch load{.dst_gpr = 1,
                   .vertex = {.mega_fetch_bytes = family == Family::Cayman ? std::uint8_t{0} : std::uint8_t{4}}};
  CfInstruction add{.op = CfOp::Alu, .groups = {AluGroup{}}};
  add.groups[0].slots[0] = {.op = AluOp::AddInt, .dst = {1, 0}, .src = {Source::gpr(1, 0), Source::constant(0, 0, 0)}};
  add.kcache[0].lines = 1;
  Program program{{{.op = CfOp::Tex, .fetches = {load}}, add, {.op = CfOp::MemRat, .rat = {.data_gpr = 1}}}};
  append_end(program, family);
  return program;
}

void Launch::load(const r600::Program& program) {
  std::ranges::copy(r600::assemble(program, family), map(kCode).begin());
}

}  // namespace teracl::vgpu::testing
