#include "tests/kmd_shim/virtual/shader/rig.h"

namespace teracl::vgpu::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint8_t kTexture = 5;
constexpr unsigned kFirstTexel = 1024;  // in `data`
constexpr unsigned kPitch = 64;
constexpr std::uint32_t kWrap = 0, kMirror = 1, kEdge = 2, kBorder = 6, kLinear = 0x5 << 9;

// Two layers of 4 x 2 floats, each holding 100 z + 10 y + x.
class Texture : public testing::Test {
 protected:
  Texture() {
    for (unsigned i = 0; i < 16; ++i) {
      const unsigned value = i / 8 * 100 + i / 4 % 2 * 10 + i % 4;
      rig.data[kFirstTexel + i / 4 * kPitch + i % 4] = bits(value);
    }
    constexpr std::uint32_t kArray2d = 5, kIdentitySelect = 0x688;
    words = {kArray2d | (kPitch / 8 - 1) << 6 | 3 << 18,
             1 | 1 << 14 | 1 << 28,
             (Rig::kDataAddress + kFirstTexel * 4) >> 8,
             0,
             kIdentitySelect << 16,
             1 << 17,
             0,
             static_cast<std::uint32_t>(DataFormat::F32Float) | 2U << 30};
  }

  static CfInstruction set(unsigned gpr, std::array<std::uint32_t, 4> values) {
    return alu({group({op(AluOp::Mov, r(gpr, X), imm(values[0])), op(AluOp::Mov, r(gpr, Y), imm(values[1])),
                       op(AluOp::Mov, r(gpr, Z), imm(values[2])), op(AluOp::Mov, r(gpr, W), imm(values[3]))})});
  }

  Words fetch(FetchOp opcode, std::array<std::uint32_t, 4> coordinates, bool normalized = false) {
    const Fetch instruction{.op = opcode,
                            .resource = kTexture,
                            .src_gpr = 2,
                            .dst_gpr = 2,
                            .texture = {.normalized = {normalized, normalized}}};
    rig.run({set(2, coordinates), fetches({instruction}), access(RatOp::StoreDword, 0, 2)});
    return rig.first(4);
  }

  float sample(std::uint32_t sampler, float u, float v, bool normalized = false) {
    rig.dispatch.samplers[0] = {sampler | (sampler & 7) << 3, 0, 1U << 31 | 1U << 28};
    return std::bit_cast<float>(fetch(FetchOp::SampleLz, {bits(u), bits(v), bits(1)}, normalized)[0]);
  }

  Rig rig;
  std::array<std::uint32_t, 8>& words = rig.dispatch.resources[kTexture];
};

TEST_F(Texture, LoadsTexelsAndTellsItsSize) {
  EXPECT_THAT(fetch(FetchOp::Ld, {3, 1, 1}), ElementsAre(bits(113), 0, 0, bits(1)));
  EXPECT_THAT(fetch(FetchOp::GetTextureResinfo, {}), ElementsAre(4, 2, 2, 1));
}

TEST_F(Texture, AddressesAndFilters) {
  EXPECT_EQ(sample(kEdge, 2.999F, 1), 112);
  EXPECT_EQ(sample(kEdge, 9, -3), 103);
  EXPECT_EQ(sample(kBorder, 4, 0), 0);
  EXPECT_EQ(sample(kWrap, 1.3F, -0.25F, true), 111);
  EXPECT_EQ(sample(kMirror, 1.3F, -0.25F, true), 102);
  EXPECT_EQ(sample(kEdge | kLinear, 1.75F, 1), 106.25F);
  EXPECT_EQ(sample(kBorder | kLinear, 4, 0.5F), 51.5F);
  EXPECT_EQ(sample(kEdge | kLinear, 1.501F, 0.5F), 101);  // weights have eight bits
}

TEST_F(Texture, IsRefusedWhenTiledOrWithoutASampler) {
  EXPECT_THAT(rig.fault_of({fetches({{.op = FetchOp::SampleLz, .resource = kTexture}})}), HasSubstr("sampler 0"));
  words[1] ^= 3 << 28;
  EXPECT_THAT(rig.fault_of({fetches({{.op = FetchOp::Ld, .resource = kTexture}})}), HasSubstr("[unsupported]"));
}

TEST_F(Texture, IsStoredToAndLoadedFromThroughARat) {
  constexpr std::uint32_t kBgra8Array = 0x1A << 2 | 1 << 8 | 1 << 15 | 1 << 26 | 4 << 27;
  rig.dispatch.rats[0] = {.base = Rig::kDataAddress >> 8,
                          .pitch = kPitch / 8 - 1,
                          .slice = 1,
                          .view = 1 << 13,
                          .info = kBgra8Array,
                          .dim = 3 | 1 << 16,
                          .immediate_base = 0x4000};
  rig.run({set(2, {bits(1), bits(0.5), bits(-3), bits(0.2F)}), set(3, {2, 1, 1}), store(3, 2), set(2, {0, 5}),
           access(RatOp::NopRtn, 3, 2, true)});
  EXPECT_EQ(rig.data[3 * kPitch + 2], 0x33FF8000);
  std::uint32_t returned = 0;
  std::memcpy(&returned, &rig.buffers[3].bytes[5 * 4], 4);
  EXPECT_EQ(returned, 0x33FF8000);
  EXPECT_THAT(rig.fault_of({set(3, {0, 2, 0}), store(3, 3)}), HasSubstr("[out-of-range]"));
}

}  // namespace
}  // namespace teracl::vgpu::test
