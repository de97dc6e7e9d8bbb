// The program binary format, which docs/program-binaries.md describes. Every later release must load these bytes.
#include <fmt/format.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

#include "compiler/bitcode.h"
#include "compiler/cache.h"
#include "compiler/error.h"
#include "compiler/large_stack.h"
#include "compiler/module.h"

namespace teracl::compiler {
namespace {

constexpr std::array<char, 8> kMagic{'\x89', 'T', 'e', 'r', 'a', 'C', 'L', '\n'};
constexpr std::uint32_t kFormatVersion = 1;

struct BinaryHeader {
  std::array<char, 8> magic;
  llvm::support::ulittle64_t checksum;  // Of the bytes after it, to the end of the bitcode.
  llvm::support::ulittle32_t version;
  llvm::support::ulittle32_t kind;
  llvm::support::ulittle64_t bitcode_size;
};
static_assert(sizeof(BinaryHeader) == 32);

std::uint64_t checksum_of(std::span<const std::byte> binary) {
  const std::span covered = binary.subspan(offsetof(BinaryHeader, version));
  return llvm::xxh3_64bits({reinterpret_cast<const std::uint8_t*>(covered.data()), covered.size()});
}

BinaryHeader checked_header(std::span<const std::byte> binary) {
  if (!is_binary(binary)) throw InvalidInput("this is not a TeraCL program binary");
  if (binary.size() < sizeof(BinaryHeader)) throw InvalidInput("the program binary is truncated");
  BinaryHeader header{};
  std::memcpy(&header, binary.data(), sizeof header);
  if (header.version > kFormatVersion) {
    throw InvalidInput(fmt::format("the program binary has format version {}, and this release reads up to {}",
                                   header.version.value(), kFormatVersion));
  }
  if (header.bitcode_size > binary.size() - sizeof header) throw InvalidInput("the program binary is truncated");
  if (header.checksum != checksum_of(binary.first(sizeof header + header.bitcode_size)) ||
      header.kind > static_cast<std::uint32_t>(ModuleKind::Executable)) {
    throw InvalidInput("the program binary is damaged: its checksum does not match");
  }
  return header;
}

}  // namespace

bool is_binary(std::span<const std::byte> bytes) {
  return bytes.size() >= kMagic.size() && std::memcmp(bytes.data(), kMagic.data(), kMagic.size()) == 0;
}

std::vector<std::byte> save_binary(const Module& module) {
  BinaryHeader header{};
  header.magic = kMagic;
  header.version = kFormatVersion;
  header.kind = static_cast<std::uint32_t>(module.kind);
  header.bitcode_size = module.bitcode.size();
  std::vector<std::byte> binary(sizeof header + module.bitcode.size());
  std::memcpy(binary.data(), &header, sizeof header);
  std::memcpy(binary.data() + sizeof header, module.bitcode.data(), module.bitcode.size());
  llvm::support::endian::write64le(&binary[offsetof(BinaryHeader, checksum)], checksum_of(binary));
  const std::string code = module.machine_code ? module.machine_code->save() : "";
  std::ranges::copy(std::as_bytes(std::span(code)), std::back_inserter(binary));
  return binary;
}

Module load_binary(std::span<const std::byte> binary) {
  const BinaryHeader header = checked_header(binary);
  return with_large_stack([&] {
    Module module;
    module.kind = static_cast<ModuleKind>(header.kind.value());
    module.bitcode.assign(reinterpret_cast<const char*>(binary.data() + sizeof header), header.bitcode_size);
    module.address_bits = read_bitcode_lazily(module.bitcode, *make_context())->getDataLayout().getPointerSizeInBits();
    if (module.kind != ModuleKind::Executable) return module;
    const std::span code = binary.subspan(sizeof header + header.bitcode_size);
    module.machine_code =
        std::make_shared<ProgramEntries>(std::string_view(reinterpret_cast<const char*>(code.data()), code.size()));
    return link(std::array<const Module*, 1>{&module}, "", /*device=*/std::nullopt);
  });
}

}  // namespace teracl::compiler
