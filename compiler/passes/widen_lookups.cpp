// A gather takes about a cycle for each lane. Where all lanes read from a short stretch of memory, loading the whole
// stretch and permuting it takes far less.
#include "compiler/passes/widen_lookups.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace teracl::compiler {
namespace {

using llvm::Value;

constexpr unsigned kWordBytes = 4;

// What one instruction chooses from.
unsigned words_per_permute(const LaneBuilder& builder) { return builder.width() == 16 ? 32 : 8; }

class Stretch {
 public:
  Stretch(LaneBuilder& builder, Value* start, std::uint64_t bytes) : builder_(builder) {
    const unsigned width = builder.width();
    llvm::VectorType* type = builder.lanes_of(builder.getInt32Ty());
    for (std::uint64_t done = 0; done < bytes / kWordBytes; done += width) {
      const unsigned count = std::min<std::uint64_t>(bytes / kWordBytes - done, width);
      Value* words =
          builder.CreateAlignedLoad(llvm::FixedVectorType::get(builder.getInt32Ty(), count),
                                    builder.CreatePtrAdd(start, builder.getInt64(done * kWordBytes)), llvm::Align(1));
      registers_.push_back(builder.CreateFreeze(
          builder.CreateShuffleVector(words, llvm::createSequentialMask(0, count, width - count))));
    }
    if (registers_.size() * width % words_per_permute(builder) != 0)
      registers_.push_back(llvm::Constant::getNullValue(type));
  }

  // A permute reads the low bits of an index, and each further bit chooses between two results.
  Value* words_at(Value* indices) {
    Components choices;
    for (const auto* next = registers_.begin(); next != registers_.end();
         next += words_per_permute(builder_) / builder_.width()) {
      choices.push_back(
          builder_.width() == 16
              ? builder_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {next[0], indices, next[1]})
              : builder_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {next[0], indices}));
    }
    for (unsigned bit = words_per_permute(builder_); choices.size() > 1; bit *= 2) {
      Value* is_upper = builder_.CreateIsNotNull(builder_.CreateAnd(indices, bit));
      Components fewer;
      for (std::size_t index = 0; index < choices.size(); index += 2) {
        fewer.push_back(
            builder_.CreateSelect(is_upper, choices[std::min(index + 1, choices.size() - 1)], choices[index]));
      }
      choices = std::move(fewer);
    }
    return choices.front();
  }

 private:
  LaneBuilder& builder_;
  Components registers_;
};

}  // namespace

std::uint64_t longest_lookup(const LaneBuilder& builder) {
  // The permutes take a row of words in one register.
  const bool has_permute = builder.width() == 8 || (builder.width() == 16 && builder.unit().has_mask_registers);
  if (!builder.unit().has_gather || !has_permute) return 0;
  // Each register of a stretch adds instructions, and a large function may well have many lookups to compile.
  constexpr std::uint64_t kSizeTimesRegisters = 3000;
  const std::uint64_t registers =
      std::min<std::uint64_t>(kSizeTimesRegisters / builder.original_size(), builder.width());
  return registers * builder.width() * kWordBytes;
}

Value* look_up(LaneBuilder& builder, Value* start, std::uint64_t bytes, Value* offsets, unsigned value_bytes) {
  Stretch stretch(builder, start, bytes);
  Value* indices = builder.CreateLShr(offsets, 2);
  Value* words = stretch.words_at(indices);
  if (value_bytes == kWordBytes) return words;
  Value* shifts = builder.CreateShl(builder.CreateAnd(offsets, kWordBytes - 1), 3);
  if (value_bytes <= 2) return builder.CreateLShr(words, shifts);
  Value* next_words = stretch.words_at(builder.CreateAdd(indices, llvm::ConstantInt::get(indices->getType(), 1)));
  if (value_bytes == 3)
    return builder.CreateIntrinsic(words->getType(), llvm::Intrinsic::fshr, {next_words, words, shifts});
  return builder.pack({words, next_words});
}

}  // namespace teracl::compiler
