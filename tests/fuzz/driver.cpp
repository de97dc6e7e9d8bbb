// fuzz_parser TARGET [LIBFUZZER'S ARGUMENT...]
#include <csignal>
#include <cstring>
#include <random>

#include "compiler/large_stack.h"
#include "compiler/spirv/binary.h"
#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const std::uint8_t* data, std::size_t size));
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace teracl::fuzz {
namespace {

namespace spirv = compiler::spirv;
using Instruction = std::vector<std::uint32_t>;

const Target* chosen_target = nullptr;

// The header is the first of them. Empty unless the word counts add up.
std::vector<Instruction> split_module(std::span<const std::uint8_t> bytes) {
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  if (words.size() <= spirv::kHeaderWords) return {};
  std::memcpy(words.data(), bytes.data(), std::span(words).size_bytes());
  std::vector<Instruction> module;
  for (std::span rest(words); !rest.empty(); rest = rest.subspan(module.back().size())) {
    const std::size_t count = module.empty() ? spirv::kHeaderWords : rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) return {};
    module.emplace_back(rest.begin(), rest.begin() + count);
  }
  return module;
}

// A change of bytes mostly breaks the word counts, so this changes one instruction.
void mutate_instruction(std::vector<Instruction>& module, std::minstd_rand& random) {
  constexpr std::uint32_t kCoreOpcodes = 404;
  const auto any = [&] { return module.begin() + 1 + (random() % (module.size() - 1)); };
  const Instruction other = *any();
  const auto place = any();
  Instruction& words = *place;
  std::uint32_t op = words[0] & spv::OpCodeMask;
  std::uint32_t& operand = words[words.size() == 1 ? 0 : 1 + (random() % (words.size() - 1))];
  switch (random() % 10) {
    case 0: module.erase(place); return;
    case 1: module.insert(place, other); return;
    case 2: std::swap(words, *any()); return;
    case 3: op = random() % kCoreOpcodes; break;
    case 4: words.push_back(other.back()); break;
    case 5: words.resize(std::max<std::size_t>(words.size() - 1, 1)); break;
    case 6: operand = random() % 200; break;
    case 7: operand += (random() % 9) - 4; break;
    default: operand = other[random() % other.size()];
  }
  words[0] = spirv::first_word(op, words.size());
}

int run_input(const std::uint8_t* data, std::size_t size) noexcept {
  chosen_target->run(std::as_bytes(std::span(data, size)));
  return 0;
}

// All of it runs on one large stack, so that no input starts a thread. libFuzzer's signals must arrive there too.
int run_driver(int argc, char** argv) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return compiler::with_large_stack([&] {
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    return LLVMFuzzerRunDriver(&argc, &argv, run_input);
  });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                                                              std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  const bool by_instruction = chosen_target->name == "spirv" && random() % 8 != 0;
  std::vector<Instruction> module = by_instruction ? split_module({data, size}) : std::vector<Instruction>();
  if (module.empty()) return LLVMFuzzerMutate(data, size, max_size);
  mutate_instruction(module, random);
  std::vector<std::uint32_t> words;
  for (const Instruction& instruction : module) words.insert(words.end(), instruction.begin(), instruction.end());
  size = std::min(max_size, std::span(words).size_bytes());
  std::memcpy(data, words.data(), size);
  return size;
}

}  // namespace teracl::fuzz

int main(int argc, char** argv) {
  using namespace teracl::fuzz;
  const auto target = std::ranges::find(targets(), argc > 1 ? argv[1] : "", &Target::name);
  if (target == targets().end()) {
    std::fputs("fuzz_parser: the first argument must name a target\n", stderr);
    return 2;
  }
  chosen_target = &*target;
  argv[1] = argv[0];
  return run_driver(argc - 1, argv + 1);
}
