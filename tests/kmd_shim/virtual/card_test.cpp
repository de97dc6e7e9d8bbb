// The card as libdrm and a client see it: discovery, buffers, execution and injected faults.

#include <fcntl.h>
#include <radeon_drm.h>
#include <sys/wait.h>
#include <xf86drm.h>

#include <thread>

#include "kmd_shim/virtual/control.h"
#include "tests/kmd_shim/virtual/client.h"

namespace teracl::vgpu::testing {
namespace {

using enum TestCard;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ne;

Words sums() {
  Words expected(Launch::kItems);
  for (std::uint32_t i = 0; i < Launch::kItems; ++i) expected[i] = i + Launch::kAddend;
  return expected;
}

Words output(Launch& launch) {
  const std::span words = launch.map(Launch::kOutput).first(Launch::kItems);
  return {words.begin(), words.end()};
}

bool inject(const char* fault, TestCard card) { return inject_fault(fault, node_path(card).c_str()); }

TEST(Discovery, LibdrmListsEachCardOnItsOwnBus) {
  std::array<drmDevicePtr, 8> devices{};
  const int count = drmGetDevices2(DRM_DEVICE_GET_PCI_REVISION, devices.data(), devices.size());
  ASSERT_GE(count, 3);
  // From the kernel's table of PCI ids: an HD 6970 and an HD 5870.
  EXPECT_EQ(devices[0]->deviceinfo.pci->device_id, 0x6718);
  EXPECT_EQ(devices[1]->deviceinfo.pci->device_id, 0x6898);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(devices[i]->deviceinfo.pci->vendor_id, 0x1002);
    EXPECT_EQ(devices[i]->businfo.pci->bus, i + 1);
    EXPECT_EQ(devices[i]->nodes[DRM_NODE_RENDER], node_path(static_cast<TestCard>(i)));
  }
  drmFreeDevices(devices.data(), count);
}

TEST(Discovery, LibdrmDescribesAnOpenNode) {
  const Client client(Cypress);
  EXPECT_EQ(drmGetNodeTypeFromFd(client.file()), DRM_NODE_RENDER);
  const std::unique_ptr<char, decltype(&free)> name(drmGetRenderDeviceNameFromFd(client.file()), free);
  EXPECT_STREQ(name.get(), "/dev/dri/renderD129");
  const std::unique_ptr<drmVersion, decltype(&drmFreeVersion)> version(drmGetVersion(client.file()), drmFreeVersion);
  EXPECT_STREQ(version->name, "radeon");
  EXPECT_EQ(version->version_minor, 50);
  EXPECT_EQ(client.info(RADEON_INFO_ACTIVE_CU_COUNT), 20U);
}

TEST(Discovery, OtherFilesAndRequestsPassThrough) {
  EXPECT_EQ(open("/dev/dri/card0", O_RDWR), -1);
  EXPECT_EQ(errno, ENOENT);
  const int null = open("/dev/null", O_RDWR);
  drm_version version{};
  EXPECT_EQ(ioctl(null, DRM_IOCTL_VERSION, &version), -1);
  EXPECT_EQ(errno, ENOTTY);
  close(null);

  drm_radeon_gem_va mapping{};
  EXPECT_THAT(Client(Cayman).call(DRM_IOCTL_RADEON_GEM_VA, &mapping), Breaks("unknown-ioctl"));
}

TEST(Buffers, StartPoisoned) {
  Client client(Cayman);
  EXPECT_THAT(client.map(client.create()), Each(AllOf(Ne(0U), Ne(~0U))));
}

TEST(Buffers, AreSmallerThanTheGtt) {
  const Client client(Cayman);
  drm_radeon_gem_info sizes{};
  ASSERT_THAT(client.call(DRM_IOCTL_RADEON_GEM_INFO, &sizes), Succeeds());
  EXPECT_LT(sizes.gart_size, 1U << 30);
  drm_radeon_gem_create request{sizes.gart_size + 4096, 0, 0, RADEON_GEM_DOMAIN_VRAM, 0};
  EXPECT_EQ(client.call(DRM_IOCTL_RADEON_GEM_CREATE, &request).error, ENOMEM);
  request.size = 0;
  EXPECT_THAT(client.call(DRM_IOCTL_RADEON_GEM_CREATE, &request), Breaks("allocation"));

  std::vector<Listed> buffers(3);
  for (Listed& buffer : buffers) buffer.handle = client.create(sizes.gart_size);
  EXPECT_THAT(client.submit(event(0x410), buffers), Succeeds());
  EXPECT_THAT(client.wait(buffers[0].handle), Succeeds());
  buffers.push_back({client.create(sizes.gart_size)});
  EXPECT_THAT(client.submit(event(0x410), buffers), FailsWith(ENOMEM, "more than VRAM and GTT hold"));
}

TEST(Buffers, BelongToOneOpenFileAndGoWithItsLastDescriptor) {
  const Client observer(Cedar);
  const auto usage = [&] {
    std::uint64_t bytes = 0;
    drm_radeon_info info{RADEON_INFO_GTT_USAGE, 0, reinterpret_cast<std::uintptr_t>(&bytes)};
    EXPECT_THAT(observer.call(DRM_IOCTL_RADEON_INFO, &info), Succeeds());
    return bytes;
  };
  int duplicate = -1;
  {
    const Client owner(Cedar);
    EXPECT_EQ(observer.wait(owner.create(5000, RADEON_GEM_DOMAIN_GTT)).error, ENOENT);
    duplicate = dup(owner.file());
  }
  EXPECT_EQ(usage(), 8192U);
  close(duplicate);
  EXPECT_EQ(usage(), 0U);
}

TEST(Buffers, SurviveAChildThatClosesTheNode) {
  Client client(Cayman);
  const std::span words = client.map(client.create());
  words[0] = 5;
  const pid_t child = fork();
  if (child == 0) _exit(close(client.file()));
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(words[0], 5U);
}

TEST(Buffers, CanBeTheClientsOwnPages) {
  Client client(Cayman);
  alignas(4096) static std::array<std::uint32_t, 1024> page{11, 22};
  drm_radeon_gem_userptr request{reinterpret_cast<std::uintptr_t>(page.data()), 4096, 0, 0};
  EXPECT_EQ(client.call(DRM_IOCTL_RADEON_GEM_USERPTR, &request).error, EACCES);
  request.flags = RADEON_GEM_USERPTR_READONLY;
  ASSERT_THAT(client.call(DRM_IOCTL_RADEON_GEM_USERPTR, &request), Succeeds());

  const std::uint32_t target = client.create();
  EXPECT_THAT(client.submit(copy(0, 1, 8), {{request.handle, RADEON_GEM_DOMAIN_VRAM, 0}, {target}}), Breaks("domain"));
  ASSERT_THAT(client.submit(copy(0, 1, 8), {{request.handle, RADEON_GEM_DOMAIN_GTT, 0}, {target}}), Succeeds());
  ASSERT_THAT(client.wait(target), Succeeds());
  EXPECT_THAT(client.map(target).first(2), ElementsAre(11, 22));
}

TEST(Execution, EachFamilyRunsAKernel) {
  for (const TestCard card : {Cayman, Cypress, Cedar}) {
    Launch launch(card);
    ASSERT_THAT(launch.submit(), Succeeds());
    ASSERT_THAT(launch.wait(), Succeeds());
    EXPECT_EQ(output(launch), sums());
  }
}

TEST(Execution, IsAsLateAsTheClientAllows) {
  Launch launch(Cayman);
  ASSERT_THAT(launch.submit(), Succeeds());
  EXPECT_NE(output(launch), sums());
  launch.map(Launch::kInput)[0] = 5;

  drm_radeon_gem_busy busy{launch.buffers[Launch::kOutput].handle, 0};
  EXPECT_EQ(launch.client.call(DRM_IOCTL_RADEON_GEM_BUSY, &busy).error, EBUSY);
  EXPECT_THAT(launch.client.call(DRM_IOCTL_RADEON_GEM_BUSY, &busy), Succeeds());
  EXPECT_EQ(output(launch)[0], 5 + Launch::kAddend);
}

TEST(Execution, KeepsOrderAndClosedBuffersThroughALongQueue) {
  Client client(Cayman);
  std::uint32_t from = client.create();
  client.map(from)[0] = 42;
  for (int i = 0; i < 200; ++i) {
    const std::uint32_t to = client.create();
    ASSERT_THAT(client.submit(copy(0, 1, 4), {{from}, {to}}), Succeeds());
    drm_gem_close closing{std::exchange(from, to), 0};
    if (i > 0) ASSERT_THAT(client.call(DRM_IOCTL_GEM_CLOSE, &closing), Succeeds());
  }
  ASSERT_THAT(client.wait(from), Succeeds());
  EXPECT_EQ(client.map(from)[0], 42U);
}

TEST(Execution, ThreadsShareACard) {
  const Client first(Cayman);  // It makes the cards. TSan cannot see the guard of that static, and would report it.
  const auto work = [] {
    for (int round = 0; round < 20; ++round) {
      Launch launch(Cayman);
      launch.client.keeps_log = false;
      EXPECT_THAT(launch.submit(), Succeeds());
      EXPECT_THAT(launch.wait(), Succeeds());
      EXPECT_EQ(output(launch), sums());
    }
  };
  const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
}

TEST(Execution, BothRingsMoveBytesAtOffsets) {
  Client client(Cypress);
  const std::vector<Listed> buffers{{client.create()}, {client.create()}};
  client.map(buffers[0].handle)[1] = 0x44332211;
  const Words fill = packet(0x41, {0xAAAAAAAA, 0xC0000000, 0, 0, 12}) + relocation(1);
  const Words cp_bytes = packet(0x41, {5, 0x80000000, 1, 0, 2}) + relocation(0) + relocation(1);
  ASSERT_THAT(client.submit(fill + cp_bytes, buffers), Succeeds());
  const Words dma_dword{0x30000001, 8, 4, 0, 0, 0xF0000000, 0xF0000000, 0xF0000000};
  ASSERT_THAT(client.submit(dma_dword, buffers, {0, RADEON_CS_RING_DMA}), Succeeds());
  ASSERT_THAT(client.wait(buffers[1].handle), Succeeds());
  EXPECT_THAT(client.map(buffers[1].handle).first(3), ElementsAre(0xAA3322AA, 0xAAAAAAAA, 0x44332211));

  Words past_the_end = dma_dword;
  past_the_end[1] = 4096;
  EXPECT_THAT(client.submit(past_the_end, buffers, {0, RADEON_CS_RING_DMA}), Breaks("bounds"));
}

TEST(Execution, EventsWriteFencesClocksAndSampleCounts) {
  Client client(Cedar);
  const std::uint32_t buffer = client.create();
  const std::span words = client.map(buffer);
  std::ranges::fill(words, 0);
  const Words samples = packet(0x46, {0x115, 0, 0}) + relocation(0);
  const Words fence = packet(0x47, {0x514, 32, 1U << 29, 77, 88}) + relocation(0);
  const Words clock = packet(0x47, {0x528, 40, 3U << 29, 0, 0}) + relocation(0);
  ASSERT_THAT(client.submit(samples + fence + clock, {{buffer}}), Succeeds());
  ASSERT_THAT(client.wait(buffer), Succeeds());
  // Cedar has one back end.
  EXPECT_THAT(words.first(10), ElementsAre(0, 0x80000000, 0, 0, 0, 0, 0, 0, 77, 0));
  EXPECT_NE(words[10] | words[11], 0U);
}

TEST(Execution, BadMachineCodeFailsTheWaitAndResetsTheCard) {
  Launch launch(Cayman);
  const std::uint32_t resets = launch.client.info(RADEON_INFO_GPU_RESET_COUNTER);
  std::ranges::fill(launch.map(Launch::kCode), 0x1FC00000);
  ASSERT_THAT(launch.submit(), Succeeds());
  EXPECT_THAT(launch.wait(), FailsWith(EIO, "DISPATCH_DIRECT at dword"));
  EXPECT_EQ(launch.client.info(RADEON_INFO_GPU_RESET_COUNTER), resets + 1);
}

TEST(Execution, AStoreCannotLeaveItsBuffer) {
  Launch launch(Cayman);
  // The RAT starts in the buffer's last 256 bytes and claims 4 KiB. Each item stores at its input, 1000 and up.
  launch.part("rat")[2] = 15;
  r600::Program program = Launch::program(launch.family);
  program.cf[2].rat.index_gpr = 1;
  launch.load(program);
  ASSERT_THAT(launch.submit(), Succeeds());
  EXPECT_THAT(launch.wait(), FailsWith(EIO, "DISPATCH_DIRECT at dword"));
}

TEST(Faults, NoMemoryStrikesTheChosenAllocationOnce) {
  const Client client(Cayman);
  ASSERT_TRUE(inject("no-memory:2", Cayman));
  drm_radeon_gem_create request{4096, 0, 0, RADEON_GEM_DOMAIN_GTT, 0};
  EXPECT_THAT(client.call(DRM_IOCTL_RADEON_GEM_CREATE, &request), Succeeds());
  EXPECT_THAT(client.call(DRM_IOCTL_RADEON_GEM_CREATE, &request), FailsWith(ENOMEM, "injected"));
  EXPECT_THAT(client.call(DRM_IOCTL_RADEON_GEM_CREATE, &request), Succeeds());
}

TEST(Faults, ARefusalTouchesOneSubmissionOfOneCard) {
  const Launch launch(Cayman);
  ASSERT_TRUE(inject("refuse", Cayman));
  EXPECT_THAT(Launch(Cypress).submit(), Succeeds());
  EXPECT_THAT(launch.submit(), FailsWith(EINVAL, "injected"));
  EXPECT_THAT(launch.submit(), Succeeds());
}

TEST(Faults, AResetEndsTheWaitWithoutTheWorkAndLosesVram) {
  Launch launch(Cayman);
  const std::span gtt = launch.client.map(launch.client.create(4096, RADEON_GEM_DOMAIN_GTT));
  gtt[0] = 7;
  const std::uint32_t resets = launch.client.info(RADEON_INFO_GPU_RESET_COUNTER);
  ASSERT_TRUE(inject("reset", Cayman));
  ASSERT_THAT(launch.submit(), Succeeds());
  EXPECT_THAT(launch.wait(), FailsWith(EAGAIN, "watchdog"));
  EXPECT_THAT(launch.wait(), Succeeds());
  EXPECT_EQ(launch.client.info(RADEON_INFO_GPU_RESET_COUNTER), resets + 1);
  EXPECT_NE(output(launch), sums());
  EXPECT_NE(launch.map(Launch::kConstants)[0], Launch::kAddend);
  EXPECT_EQ(gtt[0], 7U);
}

TEST(Faults, AnUnpluggedCardIsGone) {
  const Client client(Unplugged);
  const std::uint32_t buffer = client.create();
  ASSERT_TRUE(inject("unplug", Unplugged));
  EXPECT_THAT(client.submit(event(0x410), {}), FailsWith(ENODEV, "unplugged"));
  EXPECT_EQ(client.wait(buffer).error, ENODEV);
  EXPECT_EQ(access(node_path(Unplugged).c_str(), F_OK), -1);
}

TEST(Faults, ANodeCanLackPermissionOrHaveAnOldDriver) {
  ASSERT_TRUE(inject("no-permission", Forbidden));
  EXPECT_EQ(open(node_path(Forbidden).c_str(), O_RDWR), -1);
  EXPECT_EQ(errno, EACCES);

  ASSERT_TRUE(inject("old-kernel", Old));
  drm_version version{};
  ASSERT_THAT(Client(Old).call(DRM_IOCTL_VERSION, &version), Succeeds());
  EXPECT_LT(version.version_minor, 50);
}

}  // namespace
}  // namespace teracl::vgpu::testing
