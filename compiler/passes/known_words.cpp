#include "compiler/passes/known_words.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <cstring>

#include "compiler/builtins/library/image_descriptor.h"
#include "compiler/passes/lowering_passes.h"

namespace teracl::compiler {

void append_image_words(const KernelInfo& kernel, std::uint32_t parameter, std::span<const std::byte> bytes,
                        std::vector<KnownWord>& words) {
  const Parameter& info = kernel.parameters.at(parameter);
  const bool is_descriptor = info.source == Parameter::Source::ImageDescriptor;
  if (!is_descriptor && kernel.arguments.at(info.argument).kind != ArgumentKind::Sampler) return;
  for (std::uint32_t offset = is_descriptor ? offsetof(ImageDescriptor, channel_order) : 0; offset + 4 <= bytes.size();
       offset += 4) {
    std::memcpy(&words.emplace_back(parameter, offset).value, &bytes[offset], 4);
  }
}

bool fold_known_words(llvm::Function& entry, std::span<const KnownWord> words) {
  if (words.empty()) return false;
  llvm::Type* word_type = llvm::Type::getInt32Ty(entry.getContext());
  for (const KnownWord& word : words) {
    llvm::Argument* parameter = entry.getArg(word.parameter);
    if (parameter->getType() == word_type) parameter->replaceAllUsesWith(llvm::ConstantInt::get(word_type, word.value));
  }
  const llvm::DataLayout& layout = entry.getDataLayout();
  for (llvm::LoadInst* load : instructions_of<llvm::LoadInst>(entry)) {
    if (load->getType() != word_type && !load->getType()->isFloatTy()) continue;
    llvm::APInt offset(layout.getIndexTypeSizeInBits(load->getPointerOperandType()), 0);
    const auto* parameter = llvm::dyn_cast<llvm::Argument>(
        load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true));
    if (parameter == nullptr || !parameter->hasByValAttr()) continue;
    const auto known = std::ranges::find_if(
        words, [&](const KnownWord& word) { return word.parameter == parameter->getArgNo() && offset == word.offset; });
    if (known == words.end()) continue;
    replace_and_erase(*load,
                      llvm::ConstantExpr::getBitCast(llvm::ConstantInt::get(word_type, known->value), load->getType()));
  }
  return true;
}

}  // namespace teracl::compiler
