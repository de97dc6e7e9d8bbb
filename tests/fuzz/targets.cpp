#include "tests/fuzz/targets.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/xxhash.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "compiler/allocation_limit.h"
#include "compiler/builtins/printf_buffer.h"
#include "compiler/builtins/printf_format.h"
#include "compiler/cache.h"
#include "compiler/error.h"
#include "compiler/module.h"
#include "compiler/r600/isa/disassemble.h"
#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/validate.h"
#include "compiler/spirv/summary.h"
#include "compiler/spirv/text.h"
#include "kmd_shim/virtual/shader/kernel.h"
#include "tests/compiler/compile_helpers.h"

namespace teracl::fuzz {
namespace {

using namespace compiler;

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

// A guard of its own keeps a request for too large a block from abandoning the whole fuzzer.
template <typename Work>
void may_refuse(const Work& work) {
  const std::string message = failure_of([&] { run_with_guarded_allocations([&] { static_cast<void>(work()); }); });
  if (message.starts_with("internal compiler error")) throw std::logic_error(message);
}

// The reader must be safe without the validator, which refuses most inputs and so would hide it.
void read_spirv(Bytes input) {
  may_refuse([&] { return spirv::summarize(input); });
  may_refuse([&] { return check_spirv(input); });
  may_refuse([&] { return link_alone(compile_spirv(input, {{0, {std::byte{1}}}}, "")); });
}

void read_spirv_text(Bytes input) {
  may_refuse([&] { return spirv::summarize(spirv::to_binary(input)); });
}

std::string with_entry_checksum(std::string_view fields, const CacheKey& key) {
  return std::string(fields).append(bytes_of(llvm::xxh3_64bits(fields) ^ llvm::xxh3_64bits(key.digest())));
}

// The input is a header and the machine code's section, whose checksums are made to match. The bitcode between them is
// for LLVM's reader, which trusts it, so it stays whole.
void read_binary(Bytes input) {
  constexpr std::size_t kChecksumOffset = 8;
  constexpr std::size_t kCoveredOffset = 16;
  static const std::string bitcode = build(kBinarySource).bitcode;
  static const CacheKey section_key{"program-entries"};
  may_refuse([&] { return load_binary(input); });
  if (input.size() < kBinaryHeaderBytes) return;
  std::string binary = std::string(as_text(input.first(kBinaryHeaderBytes))) + bitcode;
  llvm::support::endian::write64le(&binary[kChecksumOffset], llvm::xxh3_64bits(binary.substr(kCoveredOffset)));
  binary += with_entry_checksum(as_text(input.subspan(kBinaryHeaderBytes)), section_key);
  may_refuse([&] {
    const Module module = load_binary(std::as_bytes(std::span(binary)));
    if (module.machine_code) static_cast<void>(module.machine_code->find({"kernel"}));
    return save_binary(module);
  });
}

// The input is an entry's file without its checksum.
void read_cache_entry(Bytes input) {
  static const std::string folder = std::filesystem::temp_directory_path() / ("cache-" + std::to_string(getpid()));
  static const Cache cache(folder, 1 << 20);
  static const CacheKey key{"fuzz"};
  [[maybe_unused]] static const bool folder_exists = (cache.store(key, CacheEntry{}), true);
  const std::string path = folder + "/" + key.digest();
  // Some file systems flush a file that is truncated and written again.
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << with_entry_checksum(as_text(input), key);

  const std::optional<CacheEntry> entry = cache.find(key);
  expect(entry || !input.empty(), "the checksum is the cache's");
  std::string fields;
  for (const std::string& field : entry.value_or(CacheEntry{})) fields.append(bytes_of(field.size())).append(field);
  expect(!entry || fields == as_text(input), "an entry is all of its file");
  std::string text;
  std::vector<std::uint32_t> words;
  std::uint64_t number = 0;
  expect(!cache.find(key, std::tie(text, words, number)) || entry->size() == 3, "an entry has the fields asked for");
}

// The input is a format, a NUL, and the records that a kernel wrote.
void print_records(Bytes input) {
  const std::string format(as_text(input).substr(0, as_text(input).find('\0')));
  // A copy of its exact size lets the sanitizer see a read past its end.
  const std::vector<char> exact(format.begin(), format.end());
  std::size_t covered = 0;
  for (const builtins::PrintfPiece& piece : builtins::parse_printf_format({exact.data(), exact.size()})) {
    expect(!piece.text.empty(), "each piece takes some of the format");
    covered = piece.text.data() + piece.text.size() - exact.data();
  }
  expect(covered == format.size(), "the pieces reach the end of the format");
  static_cast<void>(
      format_printf(input.subspan(std::min(format.size() + 1, input.size())), std::array<std::string, 2>{format, "s"}));
}

// The first word chooses the chip, and the rest is its code. What the validator passes, the card translates.
void decode_code(Bytes input) {
  if (input.size() < 2 * sizeof(std::uint32_t)) return;
  const r600::Chip& chip = r600::chips()[std::to_integer<std::size_t>(input[0]) % r600::chips().size()];
  std::vector<std::uint32_t> words;
  assign_bytes(words, as_text(input.subspan(sizeof(std::uint32_t))));
  r600::Program program;
  if (!failure_of<r600::InvalidCode>([&] { program = r600::decode(words, chip.family); }).empty()) return;
  static_cast<void>(r600::disassemble(program));
  if (!r600::validate(program, chip, r600::required_resources(program, chip)).empty()) return;
  // The assembler may add a NOP to keep an instruction in slot t, so only its own output must come back the same.
  const std::vector<std::uint32_t> encoded = r600::assemble(program, chip.family);
  expect(r600::assemble(r600::decode(encoded, chip.family), chip.family) == encoded, "valid code is encoded again");
  static_cast<void>(vgpu::translate(program, chip.family, [](const r600::AluInstruction&) { return false; }));
}

constexpr auto kTargets = std::to_array<Target>({{"spirv", read_spirv},
                                                 {"spt", read_spirv_text},
                                                 {"binary", read_binary},
                                                 {"cache", read_cache_entry},
                                                 {"printf", print_records},
                                                 {"decoder", decode_code}});

}  // namespace

std::span<const Target> targets() { return kTargets; }

}  // namespace teracl::fuzz
