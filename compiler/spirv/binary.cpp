#define SPV_ENABLE_UTILITY_CODE
#include "compiler/spirv/binary.h"

#include <fmt/format.h>

#include <cstring>
#include <unordered_set>

#include "compiler/error.h"
#include "compiler/spirv/block_order.h"
#include "compiler/spirv/grammar.h"

namespace teracl::compiler::spirv {
namespace {

constexpr std::uint32_t kSwappedMagicNumber = __builtin_bswap32(spv::MagicNumber);
constexpr unsigned kNewestMinorVersion = 6;
constexpr std::uint32_t kMaxIdBound = 0x3fffff;  // The specification's universal limit.

}  // namespace

std::uint32_t Instruction::operator[](std::size_t index) const {
  if (index >= operands.size()) throw InvalidInput(fmt::format("invalid SPIR-V: {} has too few operands", describe()));
  return operands[index];
}

Words Instruction::from(std::size_t index) const { return operands.subspan(std::min(index, operands.size())); }

std::string Instruction::string(std::size_t index) const {
  std::string text;
  for (;; ++index) {
    const std::uint32_t word = (*this)[index];
    for (unsigned shift = 0; shift < 32; shift += 8) {
      const auto character = static_cast<char>(word >> shift);
      if (character == '\0') return text;
      text += character;
    }
  }
}

std::string Instruction::describe() const {
  std::string text = (is_known(Kind::Op, op) ? "Op" : "opcode ") + name_of(Kind::Op, op);
  return result == 0 ? text : fmt::format("{} %{}", text, result);
}

Instruction decode(Words words) {
  Instruction in{.op = static_cast<spv::Op>(words[0] & spv::OpCodeMask), .operands = words.subspan(1), .words = words};
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(in.op, &has_result, &has_type);
  if (has_type) in.type = in[0];
  if (has_result) in.result = in[has_type ? 1 : 0];
  if (has_result && in.result == 0) throw InvalidInput(fmt::format("invalid SPIR-V: {} has the id 0", in.describe()));
  in.operands = in.from((has_type ? 1 : 0) + (has_result ? 1 : 0));
  return in;
}

void append_string(std::vector<std::uint32_t>& words, std::string_view text) {
  const std::size_t first = words.size();
  words.resize(first + text.size() / 4 + 1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    words[first + i / 4] |= std::uint32_t{static_cast<unsigned char>(text[i])} << (i % 4 * 8);
  }
}

bool is_annotation(spv::Op op) {
  switch (op) {
    case spv::OpSource:
    case spv::OpSourceContinued:
    case spv::OpSourceExtension:
    case spv::OpString:
    case spv::OpName:
    case spv::OpMemberName:
    case spv::OpLine:
    case spv::OpNoLine:
    case spv::OpModuleProcessed:
    case spv::OpDecorateString:
    case spv::OpMemberDecorateString:
    case spv::OpGroupMemberDecorate:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpLoopControlINTEL:
    case spv::OpLifetimeStart:
    case spv::OpLifetimeStop:
    case spv::OpAssumeTrueKHR:
    case spv::OpAliasDomainDeclINTEL:
    case spv::OpAliasScopeDeclINTEL:
    case spv::OpAliasScopeListDeclINTEL: return true;
    default: return false;
  }
}

bool has_magic_number(std::span<const std::byte> bytes) {
  std::uint32_t word = 0;
  if (bytes.size() >= sizeof word) std::memcpy(&word, bytes.data(), sizeof word);
  return word == spv::MagicNumber || word == kSwappedMagicNumber;
}

Binary::Binary(std::span<const std::byte> bytes) {
  if (bytes.empty()) throw InvalidInput("the SPIR-V module is empty");
  if (!has_magic_number(bytes)) throw InvalidInput("not a SPIR-V module: it does not start with the magic number");
  if (bytes.size() % 4 != 0 || bytes.size() < kHeaderWords * 4) {
    throw InvalidInput(
        fmt::format("the SPIR-V module is truncated: {} bytes are not a header and whole words", bytes.size()));
  }
  words_.resize(bytes.size() / 4);
  std::memcpy(words_.data(), bytes.data(), bytes.size());
  if (words_[0] == kSwappedMagicNumber) {
    for (std::uint32_t& word : words_) word = __builtin_bswap32(word);
  }
  check_header();
  split();
  check_environment();
  check_complete();
  order_blocks(instructions_);
}

void Binary::check_header() const {
  if (major_version() != 1 || minor_version() > kNewestMinorVersion) {
    throw InvalidInput(fmt::format("the module is SPIR-V version {}.{}; versions 1.0 to 1.{} are supported",
                                   major_version(), minor_version(), kNewestMinorVersion));
  }
  if (words_[kIdBoundWord] > kMaxIdBound) {
    throw InvalidInput(
        fmt::format("invalid SPIR-V: the id bound {} is above the limit of {}", words_[kIdBoundWord], kMaxIdBound));
  }
}

void Binary::split() {
  instructions_.reserve(words_.size() / 4);
  for (std::size_t offset = kHeaderWords; offset < words_.size();) {
    const std::size_t count = words_[offset] >> spv::WordCountShift;
    if (count == 0) throw InvalidInput(fmt::format("invalid SPIR-V: a word count of 0 at word {}", offset));
    if (count > words_.size() - offset) {
      const Instruction in{.op = static_cast<spv::Op>(words_[offset] & spv::OpCodeMask)};
      throw InvalidInput(fmt::format("the SPIR-V module is truncated: {} at word {} needs {} words, and {} remain",
                                     in.describe(), offset, count, words_.size() - offset));
    }
    const Instruction in = decode(Words(words_).subspan(offset, count));
    if (in.result >= words_[kIdBoundWord]) {
      throw InvalidInput(
          fmt::format("invalid SPIR-V: the id of {} is outside the bound {}", in.describe(), words_[kIdBoundWord]));
    }
    if (in.op != spv::OpNop) instructions_.push_back(in);
    offset += count;
  }
}

void Binary::check_environment() {
  const auto refuse = [](std::string_view what, Kind kind, std::uint32_t number) {
    throw InvalidInput(
        fmt::format("not an OpenCL SPIR-V module: {} {}, as for Vulkan or OpenGL", what, name_of(kind, number)));
  };
  for (const Instruction& in : instructions_) {
    if (in.op == spv::OpEntryPoint && in[0] != spv::ExecutionModelKernel) {
      refuse("it has an entry point of the execution model", Kind::ExecutionModel, in[0]);
    } else if (in.op == spv::OpMemoryModel) {
      if (in[1] != spv::MemoryModelOpenCL) refuse("its memory model is", Kind::MemoryModel, in[1]);
      if (in[0] != spv::AddressingModelPhysical32 && in[0] != spv::AddressingModelPhysical64) {
        refuse("its addressing model is", Kind::AddressingModel, in[0]);
      }
      address_bits_ = in[0] == spv::AddressingModelPhysical32 ? 32 : 64;
    }
  }
  if (address_bits_ == 0) throw InvalidInput("the SPIR-V module is truncated or invalid: it has no OpMemoryModel");
}

// Finds a module that was cut between two instructions.
void Binary::check_complete() const {
  const auto refuse = [](std::string_view cause) {
    throw InvalidInput(fmt::format("the SPIR-V module is truncated or invalid: {}", cause));
  };
  std::unordered_set<Id> functions;
  bool in_function = false;
  for (const Instruction& in : instructions_) {
    if (in.op != spv::OpFunction && in.op != spv::OpFunctionEnd) continue;
    if (in_function != (in.op == spv::OpFunctionEnd)) refuse("OpFunction and OpFunctionEnd do not pair up");
    in_function = !in_function;
    if (in_function) functions.insert(in.result);
  }
  if (in_function) refuse("it ends inside a function");
  bool has_purpose = false;
  for (const Instruction& in : instructions_) {
    has_purpose |= in.op == spv::OpEntryPoint || (in.op == spv::OpCapability && in[0] == spv::CapabilityLinkage);
    if (in.op == spv::OpEntryPoint && !functions.contains(in[1])) {
      refuse(fmt::format("the kernel '{}' has no function", in.string(2)));
    }
  }
  if (!has_purpose) refuse("it has neither a kernel nor the Linkage capability");
}

}  // namespace teracl::compiler::spirv
