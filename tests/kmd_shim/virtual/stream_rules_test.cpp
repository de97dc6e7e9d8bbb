// Each rule of the command processor, broken by one change to a stream that is otherwise accepted.

#include <radeon_drm.h>

#include <functional>

#include "tests/kmd_shim/virtual/client.h"

namespace teracl::vgpu::testing {
namespace {

using enum TestCard;
using Change = std::function<void(Launch&)>;

constexpr std::uint32_t kFlushColour = 0x16;
constexpr std::uint32_t kColour = 0x1207BFC0;
constexpr std::uint32_t kTexture = 1U << 23;
constexpr std::uint32_t kVertex = 1U << 24;
constexpr std::uint32_t kShader = 1U << 27;
constexpr std::uint32_t kMesaEndOfStream = 0x1697FFC0;

Change replace(std::string_view label, const Words& words) {
  return [=](Launch& launch) { launch.part(label) = words; };
}

Change drop(std::string_view label) { return replace(label, {}); }

Change poke(std::string_view label, std::size_t dword, std::uint32_t value) {
  return [=](Launch& launch) { launch.part(label).at(dword) = value; };
}

Change append(const Words& words) { return replace("after", words); }

// Puts `between` after the first dispatch has ended, and dispatches again.
Change dispatch_again(const Words& between) {
  return [=](Launch& launch) {
    launch.part("after") = between + launch.part("dispatch") + launch.part("wait") + launch.part("dealloc");
  };
}

Words flush() { return event(kFlushColour) + surface_sync(kColour); }

Words sync_prefetcher() { return packet(0x42, {0}); }

Words overwrite(Launch::Relocations buffer) { return flush() + copy(Launch::kSpare, buffer, 256) + sync_prefetcher(); }

Words fill(std::uint32_t offset, std::uint32_t bytes) {
  return packet(0x41, {7, 0xC0000000, offset, 0, bytes}) + relocation(Launch::kSpare);
}

struct Case {
  const char* name;
  TestCard card;
  Change change;
  const char* rule = nullptr;  // null if the stream is still good
};

void PrintTo(const Case& each, std::ostream* out) { *out << each.name; }

class StreamRules : public ::testing::TestWithParam<Case> {};

TEST_P(StreamRules, Hold) {
  Launch launch(GetParam().card);
  GetParam().change(launch);
  if (GetParam().rule) {
    EXPECT_THAT(launch.submit(), Breaks(GetParam().rule));
  } else {
    EXPECT_THAT(launch.submit(), Succeeds());
    EXPECT_THAT(launch.wait(), Succeeds());
  }
}

std::vector<Case> packet_cases() {
  return {
      {"Draw", Cayman, append(packet(0x2D, {3, 2})), "unknown-packet"},
      {"TypeZero", Cayman, append({0x2008, 0}), "unknown-packet"},
      {"DeallocOnEvergreen", Cypress, append(packet(0x14, {0}, true)), "unknown-packet"},
      {"Truncated", Cayman, append({0xC0FF1000}), "packet-length"},
      {"ShortDispatch", Cayman, replace("dispatch", packet(0x15, {1, 1, 1}, true)), "packet-length"},
      {"HalfAResource", Cayman, append(packet(0x6D, {0, 0, 0, 0, 0}, true)), "packet-length"},
      {"Predicated", Cayman, poke("dispatch", 0, 0xC0031503), "packet-field"},
      {"Initiator", Cayman, poke("dispatch", 4, 3), "packet-field"},
      {"UnknownEvent", Cayman, append(event(0x3F)), "packet-field"},
      {"WaitWithoutItsIndex", Cayman, replace("wait", event(0x07)), "packet-field"},
      {"InvalidResource", Cayman, poke("resource", 9, 0x40000000), "packet-field"},
      {"SoftReset", Cayman, append(config_registers(0x8020, {1})), "unknown-register"},
      {"EvergreenRegisterOnCayman", Cayman, append(config_registers(0x8E2C, {0})), "unknown-register"},
      {"CaymanRegisterOnEvergreen", Cypress, append(context_registers(0x286FC, {0})), "unknown-register"},
      {"PastTheSamplers", Cayman, append(packet(0x6E, {128 * 3, 0, 0, 0}, true)), "unknown-register"},
      {"NoContextControl", Cayman, drop("context control"), "context-control"},
      {"GraphicsDispatch", Cayman, replace("dispatch", packet(0x15, {1, 1, 1, 1})), "compute-mode"},
      {"NoRelocation", Cayman, replace("constants", context_registers(0x28F40, {0})), "relocation"},
      {"UnlistedBuffer", Cayman, poke("constants", 4, 4 * 5), "relocation"},
      {"RelocationByIndex", Cayman, poke("constants", 4, 2), "relocation"},
  };
}

std::vector<Case> memory_cases() {
  return {
      {"CopyOfAWholeBuffer", Cayman, append(copy(Launch::kInput, Launch::kSpare, 4096))},
      {"CopyPastTheEnd", Cayman, append(copy(Launch::kInput, Launch::kSpare, 4097)), "bounds"},
      {"FillPastTheEnd", Cayman, append(fill(4096, 4)), "bounds"},
      {"ResourcePastTheEnd", Cayman, poke("resource", 3, 4096), "bounds"},
      {"RatPastTheEnd", Cayman, poke("rat", 2, 16), "bounds"},
      {"ProgramPastTheEnd", Cayman, poke("program", 2, 16), "bounds"},
      {"ConstantsPastTheEnd", Cayman, poke("constant size", 2, 17), "bounds"},
      {"EmptyCopy", Cayman, append(copy(Launch::kInput, Launch::kSpare, 0)), "copy-size"},
      {"FillOfBytes", Cayman, append(fill(0, 6)), "copy-size"},
      {"CopyOntoItself", Cayman, append(copy(Launch::kSpare, Launch::kSpare, 16)), "copy-overlap"},
      {"RatListedForReading", Cayman, [](Launch& l) { l.buffers[Launch::kOutput].write_domain = 0; }, "write-domain"},
      {"CpuDomain", Cayman, [](Launch& l) { l.buffers[Launch::kSpare].write_domain = RADEON_GEM_DOMAIN_CPU; },
       "domain"},
  };
}

std::vector<Case> state_cases() {
  return {
      {"NoProgram", Cayman, drop("program"), "unset-register"},
      {"MaskWithoutARat", Cayman, drop("rat"), "unset-register"},
      {"SetForGraphics", Cayman, replace("stages", context_registers(0x28B54, {2}, false)), "unset-register"},
      {"SpoiltByGraphics", Cayman, replace("before", context_registers(0x28B54, {0}, false)), "unset-register"},
      {"RepeatedForGraphics", Cayman, replace("before", context_registers(0x28B54, {2}, false))},
      {"ClearStateKeepsIt", Cayman, replace("before", packet(0x12, {0}, true))},
      {"NotInComputeMode", Cayman, poke("gs mode", 2, 0), "dispatch-state"},
      {"NoClauseTemporaries", Cayman, poke("sq config", 3, 0), "dispatch-state"},
      {"VertexCacheOnCedar", Cedar, poke("sq config", 2, 3), "dispatch-state"},
      {"IndicesDisagree", Cayman, poke("indices", 2, 63), "dispatch-state"},
      {"WavesOf64OnCedar", Cedar, poke("lds", 2, 1 << 14), "dispatch-state"},
      {"HugeGroup", Cayman, poke("group shape", 3, 17), "group-size"},
      {"EmptyGroup", Cayman, poke("group shape", 4, 0), "group-size"},
      {"AllOfCaymansLds", Cayman, poke("lds", 2, 1 << 14 | 8160)},
      {"PastCaymansLds", Cayman, poke("lds", 2, 1 << 14 | 8161), "stage-budget"},
      {"AllOfEvergreensLds", Cypress, poke("lds", 2, 1 << 14 | 8192)},
      {"PastEvergreensLds", Cypress, poke("lds", 2, 1 << 14 | 8193), "stage-budget"},
      {"NoWaves", Cypress, poke("wave budget", 2, 0), "stage-budget"},
      {"NoStack", Cypress, poke("stack budget", 2, 0), "stage-budget"},
      {"NoStaticGprs", Cypress, replace("before", config_registers(0x8D8C, {0}) + config_registers(0x8C0C, {1 << 16})),
       "stage-budget"},
  };
}

std::vector<Case> errata_cases() {
  return {
      {"ColourSyncAfterDealloc", Cayman, append(surface_sync(kMesaEndOfStream))},
      {"ColourSyncBeforeDealloc", Cayman, replace("dealloc", surface_sync(kMesaEndOfStream) + packet(0x14, {0}, true)),
       "dealloc-state"},
      {"NoDealloc", Cayman, drop("dealloc"), "dealloc-state"},
      {"DynamicGprLimitOfZero", Cypress, poke("gpr limits", 2, 0), "dynamic-gpr-limit"},
      {"ConfigUnderADispatch", Cypress, replace("wait", config_registers(0x8958, {1}) + event(0x407)),
       "config-while-busy"},
      {"WaitUntilOnEvergreen", Cypress, replace("wait", config_registers(0x8040, {1 << 15}))},
      {"WaitUntilOnCayman", Cayman, append(config_registers(0x8040, {1 << 15})), "wait-until"},
  };
}

std::vector<Case> hazard_cases() {
  const Words read_back = copy(Launch::kOutput, Launch::kSpare, 256);
  const Words upload = copy(Launch::kSpare, Launch::kInput, 256, false);
  return {
      {"EndsBusy", Cypress, drop("wait"), "shader-wait"},
      {"PixelWaitIsNoComputeWait", Cypress, replace("wait", event(0x410)), "shader-wait"},
      {"DeallocUnderADispatch", Cayman, drop("wait"), "shader-wait"},
      {"ColourSyncWaits", Cypress, replace("wait", surface_sync(kColour))},
      {"ReadBack", Cypress, append(flush() + read_back)},
      {"FlushNotWaitedFor", Cypress, append(event(kFlushColour) + read_back), "two-step-flush"},
      {"SyncWithoutTheEvent", Cypress, append(surface_sync(kColour) + read_back), "late-stores"},
      {"ReadBackUnderADispatch", Cypress, replace("wait", event(kFlushColour) + read_back), "shader-wait"},
      {"UploadUnderADispatch", Cypress, replace("wait", copy(Launch::kSpare, Launch::kInput, 4) + event(0x407)),
       "shader-wait"},
      {"ReadBackWithoutAFlush", Cypress, append(read_back), "late-stores"},
      {"FlushBeforeTheWait", Cypress, replace("wait", flush() + event(0x407) + read_back), "late-stores"},
      {"DispatchDuringAnUpload", Cayman, replace("before", upload), "copy-wait"},
      {"EndsCopying", Cayman, append(upload), "copy-wait"},
      {"LastCopySyncsForAll", Cayman,
       replace("before",
               upload + copy(Launch::kSpare, Launch::kOutput, 4) + sync_prefetcher() + surface_sync(kTexture))},
      {"PrefetcherRunsAhead", Cayman, replace("before", copy(Launch::kSpare, Launch::kInput, 4)), "prefetch-sync"},
      {"FreshInput", Cayman, dispatch_again(overwrite(Launch::kInput) + surface_sync(kTexture))},
      {"StaleInput", Cayman, dispatch_again(overwrite(Launch::kInput) + surface_sync(kVertex | kShader)),
       "stale-reads"},
      {"StaleVertexCache", Cypress, dispatch_again(overwrite(Launch::kInput) + surface_sync(kTexture)), "stale-reads"},
      {"FreshConstants", Cayman, dispatch_again(overwrite(Launch::kConstants) + surface_sync(kShader))},
      {"StaleConstants", Cayman, dispatch_again(overwrite(Launch::kConstants) + surface_sync(kTexture)), "stale-reads"},
      {"StaleCode", Cayman, dispatch_again(overwrite(Launch::kCode)), "stale-reads"},
      {"UploadWithoutInvalidation", Cayman, replace("before", overwrite(Launch::kInput)), "stale-reads"},
      {"InvalidatedUnderADispatch", Cayman,
       [](Launch& launch) {
         dispatch_again(flush())(launch);
         launch.part("resource").back() = 4 * Launch::kOutput;
         launch.part("wait") = surface_sync(kTexture) + event(0x407);
       },
       "stale-reads"},
  };
}

std::string name_of(const ::testing::TestParamInfo<Case>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Packets, StreamRules, ::testing::ValuesIn(packet_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Memory, StreamRules, ::testing::ValuesIn(memory_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(State, StreamRules, ::testing::ValuesIn(state_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Errata, StreamRules, ::testing::ValuesIn(errata_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Hazards, StreamRules, ::testing::ValuesIn(hazard_cases()), name_of);

TEST(Refusal, NamesThePacketAndWhereItIs) {
  const Client client(Cayman);
  EXPECT_THAT(client.submit(event(0x410) + copy(0, 1, 8192), {{client.create()}, {client.create()}}),
              FailsWith(EINVAL, "CP_DMA at dword 2: 8192 bytes at offset 0 lie outside buffer 1, of 4096 bytes"));
}

TEST(Refusal, StateDoesNotOutliveItsSubmission) {
  Launch launch(Cayman);
  ASSERT_THAT(launch.submit(), Succeeds());
  launch.part("program").clear();
  EXPECT_THAT(launch.submit(), Breaks("unset-register"));
}

TEST(Refusal, CoversTheSubmissionsOwnForm) {
  const Client client(Cayman);
  const Words padding(8, 0x80000000);
  EXPECT_THAT(client.submit(padding, {}, {RADEON_CS_KEEP_TILING_FLAGS}), Succeeds());
  EXPECT_THAT(client.submit(Words(7, 0x80000000), {}, {RADEON_CS_KEEP_TILING_FLAGS}), Breaks("submission"));
  EXPECT_THAT(client.submit(padding, {}, {0}), Breaks("submission"));
  EXPECT_THAT(client.submit(padding, {}, {RADEON_CS_KEEP_TILING_FLAGS | RADEON_CS_USE_VM}), Breaks("submission"));
  EXPECT_THAT(client.submit(padding, {}, {RADEON_CS_KEEP_TILING_FLAGS, RADEON_CS_RING_UVD}), Breaks("submission"));
  EXPECT_THAT(client.submit(padding, {{99}}), FailsWith(ENOENT, "[handle]"));
}

// Whatever a stream holds, the card answers: it does not crash, and it writes no buffer that is listed for reading.
TEST(Refusal, GarbledStreamsAreHarmless) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    Launch launch(round % 2 ? Cayman : Cypress);
    launch.buffers[Launch::kInput].write_domain = 0;
    launch.part("before") = copy(Launch::kInput, Launch::kSpare, 64);
    Words words = launch.words();
    words[random() % words.size()] ^= 1U << random() % 32;
    const Outcome submitted = launch.client.submit(words, launch.buffers);
    if (submitted.error != 0) {
      ++refused;
    } else if (launch.wait().error == 0) {
      EXPECT_EQ(launch.map(Launch::kInput)[5], 5U);
    }
  }
  EXPECT_GT(refused, 150);
}

}  // namespace
}  // namespace teracl::vgpu::testing
