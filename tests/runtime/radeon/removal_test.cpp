// Takes each flush, wait and barrier out of what the driver submits, one at a time, and expects the card to notice.

#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <radeon_drm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdarg>
#include <numeric>
#include <set>

#include "compiler/r600/isa/chip.h"
#include "compiler/r600/isa/encoding.h"
#include "tests/runtime/radeon/gpu.h"

namespace teracl::runtime::radeon {
namespace {

using Words = std::span<std::uint32_t>;

constexpr std::uint32_t kFiller = 0x80000000;
constexpr std::uint32_t kItems = 256;

// Sits between libdrm and the card, while one exists.
class Tamperer {
 public:
  explicit Tamperer(std::string victim = "") : victim_(std::move(victim)) { current = this; }
  Tamperer(const Tamperer&) = delete;
  Tamperer& operator=(const Tamperer&) = delete;
  ~Tamperer() { current = nullptr; }

  // Whether the request goes on to the card.
  bool pass(int file, unsigned long request, void* argument) {
    if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_RADEON_GEM_WAIT_IDLE)) return !meet("GEM_WAIT_IDLE");
    if (_IOC_NR(request) != _IOC_NR(DRM_IOCTL_RADEON_CS)) return true;
    const auto& submission = *static_cast<drm_radeon_cs*>(argument);
    node = file;
    edit(chunk(submission, RADEON_CHUNK_ID_IB), chunk(submission, RADEON_CHUNK_ID_RELOCS));
    return true;
  }

  static inline Tamperer* current = nullptr;
  std::set<std::string> seen;
  int node = -1;
  std::uint32_t code_handle = 0;  // of the last dispatch

 private:
  static Words chunk(const drm_radeon_cs& submission, std::uint32_t id) {
    const std::span chunks(reinterpret_cast<drm_radeon_cs_chunk**>(submission.chunks), submission.num_chunks);
    const drm_radeon_cs_chunk& found = **std::ranges::find(chunks, id, &drm_radeon_cs_chunk::chunk_id);
    return {reinterpret_cast<std::uint32_t*>(found.chunk_data), found.length_dw};
  }

  bool meet(const std::string& name) { return *seen.insert(name).first == victim_; }

  void edit(Words stream, Words relocations) {
    constexpr std::uint32_t kProgramStart = (0x288D0 - 0x28000) / 4;
    constexpr std::uint32_t kWaitUntil = (0x8040 - 0x8000) / 4;
    constexpr std::uint32_t kPrimitiveType = (0x8958 - 0x8000) / 4;
    bool past_preamble = false;
    while (!stream.empty()) {
      const Words packet = stream.first(stream[0] == kFiller ? 1 : ((stream[0] >> 16) & 0x3FFF) + 2);
      stream = stream.subspan(packet.size());
      const std::uint32_t opcode = (packet[0] >> 8) & 0xFF;
      past_preamble |= opcode == 0x15 || opcode == 0x41;
      if (opcode == 0x69 && packet[1] == kProgramStart) code_handle = relocations[stream[1]];
      if (!past_preamble) continue;

      const auto whole = [&](const std::string& name) {
        if (meet(name)) std::ranges::fill(packet, kFiller);
      };
      const auto bit = [&](const char* name, std::size_t word, unsigned position) {
        if ((packet[word] >> position & 1) != 0 && meet(name)) packet[word] &= ~(1U << position);
      };
      if (opcode == 0x14) whole("DEALLOC_STATE");
      if (opcode == 0x41) bit("CP_DMA sync", 2, 31);
      if (opcode == 0x42) whole("PFP_SYNC_ME");
      // Mesa's preamble of each dispatch starts with a wait, just before it sets the primitive type.
      const bool opens_dispatch = stream.size() > 1 && ((stream[0] >> 8) & 0xFF) == 0x68 && stream[1] == kPrimitiveType;
      if (opcode == 0x46 && !opens_dispatch) whole(fmt::format("event {:#x}", packet[1]));
      if (opcode == 0x68 && packet[1] == kWaitUntil) whole("WAIT_UNTIL");
      if (opcode != 0x43) continue;
      const bool after_stores = (packet[1] >> 25 & 1) != 0;
      bit(after_stores ? "texture cache after stores" : "texture cache", 1, 23);
      bit(after_stores ? "vertex cache after stores" : "vertex cache", 1, 24);
      bit("colour cache", 1, 25);
      bit("depth cache", 1, 26);
      bit(after_stores ? "shader cache after stores" : "shader cache", 1, 27);
    }
  }

  std::string victim_;
};

// The parts of Mesa's end of a stream that nothing here is known to need. The driver sends that sequence whole.
const std::set<std::string> kKeptForMesasSake{"event 0x410", "event 0x2c", "event 0x2e", "depth cache"};

template <typename Check>
bool holds(const Check& check) {
  testing::internal::CaptureStderr();
  bool right = false;
  try {
    right = check();
  } catch (const std::exception&) {
    right = false;
  }
  testing::internal::GetCapturedStderr();
  return right;
}

// Each step reads what the one before it wrote, by every path: a copy, a cached fetch, a constant and a store.
bool chain_is_right(std::string_view chip) {
  Gpu gpu(chip);
  DeviceKernel& kernel = gpu.build(
      "kernel void test(global int* to, global const int* from) { *to = from[get_global_id(0)] * 2 + *from; }");
  // Without loops its launches are known to be short, so they share a submission and need flushes between them.
  const BufferValue a = gpu.upload<int>({1});
  const BufferValue b = gpu.zeros(4);
  gpu.launch(kernel, 1, 1, {b, a});
  gpu.launch(kernel, 1, 1, {a, b});
  gpu.stream().copy(*a.memory, {}, *b.memory, {}, {4, 1, 1});
  gpu.launch(kernel, 1, 1, {a, b});
  return gpu.download<int>(a) == std::vector{27};
}

using Removal = testing::TestWithParam<std::string_view>;

TEST_P(Removal, OfAnyFlushOrWaitFromAStreamIsNoticed) {
  std::set<std::string> present;
  {
    Tamperer observer;
    ASSERT_TRUE(chain_is_right(GetParam()));
    present = observer.seen;
  }
  ASSERT_THAT(present, testing::IsSupersetOf({"GEM_WAIT_IDLE", "event 0x16", "texture cache"}));
  for (const std::string& name : present) {
    Tamperer tamperer(name);
    EXPECT_EQ(holds([&] { return chain_is_right(GetParam()); }), kKeptForMesasSake.contains(name)) << name;
  }
}

// A kernel with both kinds of barrier and an atomic's result, whose machine code can be edited where it lies.
class Exchange {
 public:
  explicit Exchange(std::string_view chip) : gpu_(chip), family_(r600::find_chip(chip)->family) {
    Tamperer observer;
    EXPECT_TRUE(is_right());
    drm_radeon_gem_mmap request{observer.code_handle, 0, 0, kCodeBytes, 0};
    EXPECT_EQ(ioctl(observer.node, DRM_IOCTL_RADEON_GEM_MMAP, &request), 0);
    void* page = mmap(nullptr, kCodeBytes, PROT_READ | PROT_WRITE, MAP_SHARED, observer.node, request.addr_ptr);
    code_ = {static_cast<std::uint32_t*>(page), kCodeBytes / 4};
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { munmap(code_.data(), kCodeBytes); }

  [[nodiscard]] r600::Program program() const { return r600::decode(code_, family_); }
  void load(const r600::Program& program) { std::ranges::copy(r600::assemble(program, family_), code_.begin()); }

  bool is_right() {
    std::vector<std::uint32_t> data(kItems);
    std::iota(data.begin(), data.end(), 0);
    const BufferValue out = gpu_.zeros(4 * kItems);
    const BufferValue tickets = gpu_.upload<std::uint32_t>({first_ticket_ += kItems});
    gpu_.launch(kernel_, 1, kItems, {gpu_.upload(data), tickets, out, by_value(first_ticket_)});
    for (std::uint32_t i = 0; i < kItems; ++i) data[i] = 2 * (kItems - (i + 64) % kItems);
    return gpu_.download<std::uint32_t>(out) == data;
  }

 private:
  static constexpr std::size_t kCodeBytes = 4096;

  Gpu gpu_;
  r600::Family family_;
  DeviceKernel& kernel_ = gpu_.build(R"(
    kernel void test(global uint* data, global uint* tickets, global uint* out, uint first_ticket) {
      local uint shared[256];
      const uint i = get_local_id(0);
      shared[i] = data[i] + 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      data[i] = shared[255 - i] * 2;
      barrier(CLK_GLOBAL_MEM_FENCE);
      const uint neighbours = data[(i + 64) % 256];
      out[i] = neighbours + (atomic_inc(tickets) - first_ticket) / 256;
    })");
  Words code_;
  std::uint32_t first_ticket_ = 0;
};

// One copy of `program` for each WAIT_ACK and GROUP_BARRIER, with a NOP in its place.
std::vector<r600::Program> without_each_wait(const r600::Program& program) {
  std::vector<r600::Program> mutants;
  for (std::size_t at = 0; at < program.cf.size(); ++at) {
    if (program.cf[at].op == r600::CfOp::WaitAck) mutants.emplace_back(program).cf[at].op = r600::CfOp::Nop;
    for (std::size_t group = 0; group < program.cf[at].groups.size(); ++group) {
      const auto& first = program.cf[at].groups[group].slots[0];
      if (first && first->op == r600::AluOp::GroupBarrier) {
        mutants.emplace_back(program).cf[at].groups[group].slots[0]->op = r600::AluOp::Nop;
      }
    }
  }
  return mutants;
}

TEST_P(Removal, OfAnyBarrierOrWaitFromAKernelIsNoticed) {
  const r600::Program program = Exchange(GetParam()).program();
  const std::vector<r600::Program> mutants = without_each_wait(program);
  ASSERT_GE(mutants.size(), 4);
  const auto is_right_with = [&](const r600::Program& code) {
    Exchange exchange(GetParam());
    exchange.load(code);
    return holds([&] { return exchange.is_right(); });
  };
  EXPECT_TRUE(is_right_with(program));
  for (std::size_t i = 0; i < mutants.size(); ++i) EXPECT_FALSE(is_right_with(mutants[i])) << "wait " << i;
}

INSTANTIATE_TEST_SUITE_P(Radeon, Removal, testing::Values("cayman", "cypress"), chip_name);

}  // namespace

extern "C" __attribute__((visibility("default"))) int ioctl(int file, unsigned long request, ...) noexcept {
  static const auto next = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  std::va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const bool dropped =
      Tamperer::current && _IOC_TYPE(request) == 'd' && !Tamperer::current->pass(file, request, argument);
  return dropped ? 0 : next(file, request, argument);
}

}  // namespace teracl::runtime::radeon
