// What the host brings along: a locale, its streams, another LLVM, few cores, and sources as people save them.
#include <dlfcn.h>
#include <sched.h>

#include <clocale>
#include <filesystem>
#include <fstream>
#include <locale>
#include <thread>

#include "tests/api/fixture.h"
#include "tests/compiler/temporary_folder.h"

namespace teracl::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ExitedWithCode;
using namespace std::literals;

// Each test's body runs in a new process, where the driver starts only once the host is set up.
class NewHost : public ::testing::Test {
 protected:
  // What is needed of ApiTest, as an object that a test makes when it is ready.
  struct Driver : ApiTest {
    using ApiTest::build_log, ApiTest::buffer, ApiTest::kernel, ApiTest::launch, ApiTest::program_from_source;
    using ApiTest::context_, ApiTest::device_, ApiTest::enqueue, ApiTest::queue_, ApiTest::run, ApiTest::set_arguments;
    void TestBody() override {}
  };

  NewHost() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  // Nothing may appear on standard error. It skips the check for leaks at exit, since glibc loses its copy of LOCPATH.
  static void expect_quiet_success(const std::function<void()>& body) {
    EXPECT_EXIT((body(), std::fflush(nullptr), std::_Exit(HasFailure() ? 1 : 0)), ExitedWithCode(0), "^$");
  }

  // Makes sure that the compiler runs, whatever the cache holds.
  static std::string unique(std::string_view source) {
    return fmt::format("{} // {}", source, std::chrono::system_clock::now().time_since_epoch().count());
  }
};

TEST_F(NewHost, KeepsALocaleThatNeitherSourceNorPrintfHeeds) {
  expect_quiet_success([] {
    const compiler::TemporaryFolder folder;
    folder.write("numbers", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 1\nEND LC_NUMERIC\n");
    setenv("LOCPATH", folder.path().c_str(), 1);
    // NOLINTNEXTLINE(bugprone-command-processor): a fixed command, whose status only counts the missing categories.
    std::ignore = std::system(R"(env -u LD_PRELOAD localedef -c -i "$LOCPATH/numbers" "$LOCPATH/comma" 2>/dev/null)");
    std::locale::global(std::locale(std::locale::classic(), "comma", std::locale::numeric));
    ASSERT_STREQ(std::localeconv()->decimal_point, ",");

    const Driver driver;
    const Kernel print =
        driver.kernel(unique(R"(kernel void k(int n) { printf("%.2f %d", n * HALF + 0.25f, n); })"), "-DHALF=0.5f");
    ::testing::internal::CaptureStdout();
    driver.launch(print, {{1}}, 1000);
    EXPECT_EQ(::testing::internal::GetCapturedStdout(), "500.25 1000");
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
    EXPECT_EQ(uselocale(nullptr), LC_GLOBAL_LOCALE);
  });
}

TEST_F(NewHost, SeesNothingOnItsStreamsFromWarningsOrFailures) {
  expect_quiet_success([] {
    unsetenv("TERACL_DEBUG");
    ::testing::internal::CaptureStdout();
    const Driver driver;
    const std::string noisy = "#warning loud\n#pragma message \"louder\"\nkernel void k(global int* p) { *p = 1.5f; }";
    const std::vector<cl_int> results = driver.run<cl_int>(unique(noisy), 1, {{1}});
    const cl_int code = clBuildProgram(driver.program_from_source("int ("), 0, nullptr, nullptr, nullptr, nullptr);
    EXPECT_EQ(::testing::internal::GetCapturedStdout(), "");
    EXPECT_THAT(results, ElementsAre(1));
    EXPECT_EQ(code, CL_BUILD_PROGRAM_FAILURE);
  });
}

TEST_F(NewHost, MayHaveLoadedAnotherLlvm) {
  // The libraries of the tests' two compilers. The second has the very symbols and options that ours has.
  for (const char* name : {"libLLVM-15.so.1", "libLLVM.so.22.1"}) {
    expect_quiet_success([name] {
      void* other = dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
      ASSERT_NE(other, nullptr) << dlerror();
      const auto create_context = reinterpret_cast<void* (*)()>(dlsym(other, "LLVMContextCreate"));
      void* context = create_context();
      EXPECT_THAT(Driver().run<cl_float>(unique("kernel void k(global float* p) { *p = exp2(*p + 3); }"), 1, {{1}}),
                  ElementsAre(::testing::FloatEq(8)));
      reinterpret_cast<void (*)(void*)>(dlsym(other, "LLVMContextDispose"))(context);
    });
  }
}

TEST_F(NewHost, GetsOneWorkerIfItMayUseOneCore) {
  expect_quiet_success([] {
    setenv("TERACL_DEVICES", "cpu", 1);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, all_devices().front(), CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    constexpr std::size_t kItems = 1 << 20;
    EXPECT_EQ(
        Driver().run<cl_int>("kernel void k(global int* p) { p[get_global_id(0)] = 1; }", kItems, {{kItems}}).back(),
        1);
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(task.path() / "comm") >> name;
      EXPECT_NE(name, "teracl-worker");
    }
  });
}

TEST_F(NewHost, MayExitWhileKernelsRun) {
  expect_quiet_success([] {
    std::atexit([] { std::this_thread::sleep_for(50ms); });
    const Driver driver;
    const Kernel spin = driver.kernel(
        "kernel void k(global uint* p) { uint x = *p; for (int i = 0; i < 999; ++i) x = x * x + 1; p[x == 7] = x; }");
    const Buffer words = driver.buffer<cl_uint>({0, 0});
    driver.launch(spin, {{64}}, words);
    for (int round = 0; round < 1000; ++round) check(Driver::enqueue(driver.queue_, spin, {{1 << 16}}));
    check(clFlush(driver.queue_));
    std::this_thread::sleep_for(5ms);
    std::exit(0);
  });
}

using OldPrograms = ApiTest;

TEST_F(OldPrograms, BuildAsTheyWereSavedWithTheOptionsThatTheyPass) {
  const compiler::TemporaryFolder folder;
  folder.write("a folder/twice.h", "\xEF\xBB\xBF// gr\xFC\xDF\r\ninline int twice(int x) \\\r\n{ return 2 * x; }");
  const std::string source =
      "\xEF\xBB\xBF/* \xE2\x82\xAC */\r\n#include \"twice.h\"\r\n"
      "kernel void k(global int* p) { p[0] = twice(SUM); p[1] = sizeof TEXT; } // no newline";
  const std::string options =
      fmt::format(R"(-I "{}/a folder" -D SUM="20 + 1" -DTEXT='"a b"' -fno-bin-llvmir -O3 -Werror)", folder.path());
  const Buffer results = zeros(8);
  launch(kernel(source, options), {{1}}, results);
  EXPECT_THAT(read<cl_int>(results), ElementsAre(42, 4));
}

}  // namespace
}  // namespace teracl::test
