#include "compiler/cache.h"

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "compiler/build_id.h"
#include "compiler/debug.h"
#include "compiler/large_stack.h"
#include "compiler/limits.h"
#include "tests/compiler/compile_helpers.h"
#include "tests/compiler/temporary_folder.h"

namespace teracl::compiler {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class CacheTest : public testing::Test {
 protected:
  static constexpr std::uint64_t kCapacity = 1 << 20;

  [[nodiscard]] std::vector<fs::path> files() const {
    return fs::exists(path_) ? std::vector<fs::path>(fs::directory_iterator(path_), {}) : std::vector<fs::path>();
  }

  TemporaryFolder folder_;
  std::string path_ = folder_.path() + "/teracl";
  Cache cache_{path_, kCapacity};
  CacheKey key_{"test", "key"};
};

TEST_F(CacheTest, GivesBackWhatWasStoredUnderThatKeyOnly) {
  const CacheEntry entry{"", std::string("a\0b", 3), std::string(5000, 'x')};
  EXPECT_EQ(cache_.find(key_), std::nullopt);
  cache_.store(key_, entry);
  EXPECT_EQ(cache_.find(key_), entry);
  EXPECT_EQ(cache_.find({"testk", "ey"}), std::nullopt);
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(files().at(0)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

// The build id lies in the program's first page, and this test changes it there.
TEST_F(CacheTest, HoldsNothingForAnotherBuild) {
  cache_.store(key_, {"code"});
  const std::size_t page_bytes = getpagesize();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  auto* page = reinterpret_cast<char*>(getauxval(AT_PHDR) / page_bytes * page_bytes);
  const std::size_t place = std::string_view(page, page_bytes).find(llvm::fromHex(build_id()));
  ASSERT_LT(place, page_bytes);
  ASSERT_EQ(mprotect(page, page_bytes, PROT_READ | PROT_WRITE), 0);
  ++page[place];
  EXPECT_EQ(cache_.find({"test", "key"}), std::nullopt);
  --page[place];
  EXPECT_EQ(cache_.find({"test", "key"}), CacheEntry{"code"});
}

TEST_F(CacheTest, ADamagedEntryIsAMiss) {
  cache_.store(key_, {"first", "second"});
  std::ifstream file(files().at(0), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  for (std::size_t position = 0; position < bytes.size(); ++position) {
    std::string changed = bytes;
    changed[position] ^= 4;
    for (const std::string& damaged : {changed, bytes.substr(0, position)}) {
      folder_.write("teracl/" + key_.digest(), damaged);
      ASSERT_EQ(cache_.find(key_), std::nullopt) << position;
    }
  }
}

TEST_F(CacheTest, AHugeFileOrAPipeInAnEntrysPlaceIsAMiss) {
  cache_.store(key_, {"code"});
  const fs::path entry = files().at(0);
  fs::resize_file(entry, 2 * kMaxBlockBytes);
  EXPECT_EQ(with_large_stack([&] { return cache_.find(key_); }), std::nullopt);
  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
  EXPECT_EQ(cache_.find(key_), std::nullopt);
}

TEST_F(CacheTest, AnEntryWithOtherFieldsIsAMiss) {
  cache_.store(key_, {"only one"});
  std::string first;
  std::string second;
  EXPECT_FALSE(cache_.find(key_, std::tie(first, second)));
}

TEST_F(CacheTest, WritersThatAreKilledLeaveWholeEntries) {
  const auto entry_of = [](char fill) { return CacheEntry{std::string(200'000, fill)}; };
  cache_.store(key_, entry_of('a'));
  for (int round = 0; round < 10; ++round) {
    std::vector<pid_t> writers;
    for (const char fill : {'a', 'b'}) {
      writers.push_back(fork());
      ASSERT_GE(writers.back(), 0);
      while (writers.back() == 0) cache_.store(key_, entry_of(fill));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(700 * round));
    for (const pid_t writer : writers) {
      kill(writer, SIGKILL);
      waitpid(writer, nullptr, 0);
    }
    // What the killed ones left may have pushed the entry out, but a file of that name is never a part of one.
    if (fs::exists(path_ + "/" + key_.digest())) {
      ASSERT_THAT(cache_.find(key_), testing::AnyOf(entry_of('a'), entry_of('b')));
    }
  }
  cache_.store(key_, {"afterwards"});
  EXPECT_EQ(cache_.find(key_), CacheEntry{"afterwards"});
}

TEST_F(CacheTest, StaysWithinItsCapacityAndLeavesOtherFilesAlone) {
  cache_.store(key_, {"old"});
  fs::last_write_time(files().at(0), fs::file_time_type::clock::now() - std::chrono::hours(1));
  folder_.write("teracl/notes.txt", "mine");
  for (int i = 0; i < 200; ++i) cache_.store({std::to_string(i)}, {std::string(20000, 'x')});
  EXPECT_EQ(cache_.find(key_), std::nullopt);
  std::uint64_t total = 0;
  for (const fs::path& file : files()) total += fs::file_size(file);
  EXPECT_LE(total, kCapacity);
  EXPECT_GE(total, kCapacity / 2);
  EXPECT_TRUE(fs::exists(path_ + "/notes.txt"));
}

TEST_F(CacheTest, ReadingAnEntryCountsAsUsingIt) {
  cache_.store(key_, {"code"});
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  fs::last_write_time(files().at(0), long_ago);
  ASSERT_TRUE(cache_.find(key_));
  EXPECT_GT(fs::last_write_time(files()[0]), long_ago + std::chrono::minutes(1));
}

TEST_F(CacheTest, AProgramCarriesOnlyTheEntriesThatFit) {
  ProgramEntries entries;
  for (const char* name : {"a", "a", "b", "c"})
    entries.add({name}, {std::string(ProgramEntries::kMostBytes * 2 / 5, 'x')});
  entries.add(key_, {"small"});
  EXPECT_TRUE(entries.find({"b"}) && !entries.find({"c"}) && entries.find(key_));
}

TEST_F(CacheTest, DoesNotTrustAFolderThatOthersCanWrite) {
  cache_.store(key_, {"code"});
  fs::permissions(path_, fs::perms::all);
  EXPECT_EQ(cache_.find(key_), std::nullopt);
}

TEST_F(CacheTest, DoesNotTrustAFolderOfAnotherOwner) {
  cache_.store(key_, {"code"});
  if (chown(path_.c_str(), geteuid() + 1, -1) != 0) GTEST_SKIP() << "only root can give a folder away";
  EXPECT_EQ(cache_.find(key_), std::nullopt);
}

TEST_F(CacheTest, AnUnusableFolderKeepsNothing) {
  folder_.write("file", "");
  const Cache broken(folder_.path() + "/file/teracl", kCapacity);
  broken.store(key_, {"lost"});
  EXPECT_EQ(broken.find(key_), std::nullopt);
}

TEST_F(CacheTest, ReadersSeeWholeEntriesWhileOthersWrite) {
  cache_.store(key_, {"0", std::string(30000, '0')});
  std::vector<std::jthread> threads;
  for (const char fill : {'a', 'b', 'c', 'd'}) {
    threads.emplace_back([this, fill] {
      for (int i = 0; i < 50; ++i) {
        cache_.store(key_, {std::string(1, fill), std::string(30000, fill)});
        const std::optional<CacheEntry> entry = cache_.find(key_);
        ASSERT_TRUE(entry);
        EXPECT_EQ(entry->at(1), std::string(30000, entry->at(0).at(0)));
      }
    });
  }
}

class SourceCacheTest : public CacheTest {
 protected:
  void SetUp() override {
    if (debug_bypasses_cache()) GTEST_SKIP() << "TERACL_DEBUG bypasses the cache";
    for (const char* name : {"HOME", "XDG_CACHE_HOME"}) {
      if (const char* value = std::getenv(name)) saved_[name] = value;
    }
    setenv("XDG_CACHE_HOME", folder_.path().c_str(), 1);
  }

  void TearDown() override {
    unsetenv("XDG_CACHE_HOME");
    for (const auto& [name, value] : saved_) setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  std::map<std::string, std::string> saved_;
};

TEST_F(SourceCacheTest, ASecondBuildReadsTheEntryWithItsWarnings) {
  const auto warnings = [] {
    std::string log;
    static_cast<void>(compile_source("#warning again", "", {}, kAllFeatures, log));
    return log;
  };
  EXPECT_THAT(warnings(), HasSubstr("again"));
  ASSERT_EQ(files().size(), 1U);
  // Storing the entry again would replace the file, and so part it from this link.
  fs::create_hard_link(files()[0], folder_.path() + "/link");
  EXPECT_THAT(warnings(), HasSubstr("again"));
  EXPECT_EQ(fs::hard_link_count(files()[0]), 2U);
}

TEST_F(SourceCacheTest, NoticesEverythingThatChangesTheResult) {
  const std::string folders = " -I" + folder_.path() + "/early -I" + folder_.path() + "/late";
  const auto value = [&](const std::string& options, const Features& features = kAllFeatures) {
    return print_ir(
        compile_object("#include <n.h>\nconstant int n = N + M + sizeof(size_t);", options + folders, features));
  };
  folder_.write("late/n.h", "#define N 100");
  EXPECT_THAT(value("-DM=10"), HasSubstr("i32 118"));
  EXPECT_THAT(value("-DM=20"), HasSubstr("i32 128"));
  EXPECT_THAT(value("-DM=10", kFewFeatures), HasSubstr("i32 114"));
  folder_.write("late/n.h", "#define N 200");
  EXPECT_THAT(value("-DM=10"), HasSubstr("i32 218"));
  folder_.write("early/other.h", "");
  EXPECT_THAT(value("-DM=10"), HasSubstr("i32 218"));
  folder_.write("early/n.h", "#define N 300");
  EXPECT_THAT(value("-DM=10"), HasSubstr("i32 318"));
}

TEST_F(SourceCacheTest, NoticesAChangedEmbeddedHeaderOrDeviceFeature) {
  const auto value = [](const std::string& header, const Features& features) {
    std::string log;
    return print_ir(compile_source("#include <n.h>\n#ifdef cl_khr_fp16\n+ 1\n#endif\n;", "",
                                   std::array{Header{"n.h", "constant int n = " + header}}, features, log));
  };
  EXPECT_THAT(value("10", {}), HasSubstr("i32 10"));
  EXPECT_THAT(value("20", {}), HasSubstr("i32 20"));
  EXPECT_THAT(value("20", {.halves = true}), HasSubstr("i32 21"));
}

TEST_F(SourceCacheTest, AFullDiskCostsOnlyTheEntry) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{100, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &full);
  const Module object = compile_object("constant int n = 41;");
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(print_ir(object), HasSubstr("i32 41"));
  EXPECT_THAT(files(), testing::IsEmpty());
}

TEST_F(CacheTest, AReadOnlyFolderStillServesWhatItHolds) {
  const auto use_as_a_plain_user = [&] {
    constexpr uid_t kNobody = 65534;
    // No permission stops root.
    if (geteuid() == 0 && (chown(folder_.path().c_str(), kNobody, -1) != 0 || seteuid(kNobody) != 0)) _exit(2);
    cache_.store(key_, {"held"});
    fs::permissions(path_, fs::perms::owner_read | fs::perms::owner_exec);
    cache_.store({"other"}, {"lost"});
    const bool is_right = cache_.find(key_) == CacheEntry{"held"} && !cache_.find({"other"});
    fs::permissions(path_, fs::perms::owner_all);
    _exit(is_right ? 0 : 1);
  };
  EXPECT_EXIT(use_as_a_plain_user(), testing::ExitedWithCode(0), "");
}

TEST_F(SourceCacheTest, IsInTheHomeFolderByDefault) {
  unsetenv("XDG_CACHE_HOME");
  setenv("HOME", folder_.path().c_str(), 1);
  static_cast<void>(compile_object("constant int n = 41;"));
  EXPECT_FALSE(fs::is_empty(folder_.path() + "/.cache/teracl"));
}

TEST_F(SourceCacheTest, AMissingHomeIsNotMade) {
  unsetenv("XDG_CACHE_HOME");
  setenv("HOME", (folder_.path() + "/missing").c_str(), 1);
  EXPECT_THAT(print_ir(compile_object("constant int n = 41;")), HasSubstr("i32 41"));
  unsetenv("HOME");
  EXPECT_THAT(print_ir(compile_object("constant int n = 42;")), HasSubstr("i32 42"));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(SourceCacheTest, DoesNotKeepTheTime) {
  for (const char* macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"})
    static_cast<void>(compile_object(fmt::format("constant char now[] = {};", macro)));
  EXPECT_EQ(files().size(), 0U);
}

}  // namespace
}  // namespace teracl::compiler
