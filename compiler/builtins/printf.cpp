// printf appends a record to the buffer that printf_buffer.h describes.
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>
#include <bit>

#include "compiler/builtins/origins.h"
#include "compiler/builtins/printf_buffer.h"
#include "compiler/builtins/printf_format.h"
#include "compiler/error.h"

namespace teracl::compiler {
namespace builtins {
namespace {

std::optional<llvm::StringRef> text_of(const Value* pointer) {
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(pointer->stripPointerCasts());
  if (global == nullptr || !global->hasInitializer()) return std::nullopt;
  if (!global->isConstant() && global->getAddressSpace() != kConstant) return std::nullopt;
  if (global->getInitializer()->isNullValue()) return "";
  const auto* array = llvm::dyn_cast<llvm::ConstantDataArray>(global->getInitializer());
  if (array == nullptr || !array->isString() || !array->getAsString().contains('\0')) return std::nullopt;
  return array->getAsString().split('\0').first;
}

// Null unless every origin of the pointer is a string literal.
Value* string_index(const Call& c, Value* pointer) {
  return trace(pointer->stripPointerCasts(), c.ir.getInt32Ty(), [&](Value* origin) -> Value* {
    const std::optional<llvm::StringRef> text = text_of(origin);
    if (!text) return nullptr;
    const std::span<const std::string> strings = c.printf_target.strings;
    const auto found = std::ranges::lower_bound(strings, std::string_view(*text), std::less<std::string_view>());
    return found != strings.end() && *found == *text ? c.ir.getInt32(found - strings.begin()) : nullptr;
  });
}

// The conversion letter for each operand, the format first, as far as they are known before the kernel runs.
std::string operand_letters(const Call& c) {
  const std::optional<llvm::StringRef> format = text_of(c[0]);
  std::string letters = "s";
  for (const PrintfPiece& piece : parse_printf_format(format.value_or(""))) {
    letters.append(piece.starred_operands(), 'd');
    if (piece.letter != '\0') letters += piece.letter;
  }
  return letters;
}

void append_operand(const Call& c, Value* operand, char letter, Values& words) {
  llvm::IRBuilder<>& ir = c.ir;
  PrintfTag tag;
  if (operand->getType()->isPointerTy()) {
    Value* index = letter == 'p' ? nullptr : string_index(c, operand);
    if (index == nullptr && letter == 's') throw CompileError("printf's format and its %s operands must be literals");
    if (index != nullptr) tag.kind = PrintfTag::Kind::String;
    Type* address = c.module().getDataLayout().getIntPtrType(operand->getType());
    operand = index != nullptr ? index : ir.CreatePtrToInt(operand, address);
  } else if (operand->getType()->isFPOrFPVectorTy()) {
    tag.kind = PrintfTag::Kind::Float;
  } else {
    c.require(operand->getType()->isIntOrIntVectorTy());
  }
  tag.element_bytes = llvm::divideCeil(operand->getType()->getScalarSizeInBits(), 8);
  tag.elements = lanes_of(operand->getType());
  words.push_back(ir.getInt32(std::bit_cast<std::uint32_t>(tag)));
  for (Value* lane : c.split(operand)) {
    Value* bits = c.bits_of(lane);
    words.push_back(ir.CreateZExtOrTrunc(bits, ir.getInt32Ty()));
    if (tag.element_bytes > 4) words.push_back(ir.CreateTrunc(ir.CreateLShr(bits, 32), ir.getInt32Ty()));
  }
}

Value* lower_printf(const Call& c) {
  llvm::IRBuilder<>& ir = c.ir;
  Value* buffer = c.printf_target.buffer;
  c.require(buffer != nullptr);
  Values words{ir.getInt32(c.operands.size())};
  std::string letters = operand_letters(c);
  letters.resize(c.operands.size());
  for (const auto [operand, letter] : llvm::zip(c.operands, letters)) append_operand(c, operand, letter, words);

  const auto update = [&](llvm::AtomicRMWInst::BinOp operation, std::size_t field, Value* value) {
    return ir.CreateAtomicRMW(operation, ir.CreateConstGEP1_32(ir.getInt8Ty(), buffer, field), value, llvm::Align(4),
                              llvm::AtomicOrdering::Monotonic);
  };
  Value* size = ir.getInt32(words.size() * sizeof(std::uint32_t));
  Value* start = update(llvm::AtomicRMWInst::Add, offsetof(PrintfHeader, reserved_bytes), size);
  Value* end = ir.CreateAdd(start, size);
  Value* fits = ir.CreateICmpULE(end, ir.getInt32(kPrintfRecordBytes));
  Value* result = ir.CreateSExt(ir.CreateNot(fits), c.type);
  llvm::Instruction* if_fits = nullptr;
  llvm::Instruction* if_full = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(fits, ir.GetInsertPoint(), &if_fits, &if_full);

  ir.SetInsertPoint(if_fits);
  Value* record = ir.CreatePtrAdd(buffer, ir.CreateAdd(start, ir.getInt32(sizeof(PrintfHeader))));
  for (const auto [index, word] : llvm::enumerate(words)) {
    ir.CreateStore(word, ir.CreateConstGEP1_32(ir.getInt32Ty(), record, index));
  }
  update(llvm::AtomicRMWInst::UMax, offsetof(PrintfHeader, record_bytes), end);

  // Keeps the counter from wrapping around, however much more is printed.
  ir.SetInsertPoint(if_full);
  update(llvm::AtomicRMWInst::UMin, offsetof(PrintfHeader, reserved_bytes), ir.getInt32(kPrintfRecordBytes));
  return result;
}

constexpr Builtin kBuiltins[] = {{"printf", "i:p.", Shape::Whole, lower_printf}};

}  // namespace

std::span<const Builtin> printf_builtins() { return kBuiltins; }

}  // namespace builtins

std::vector<std::string> collect_printf_strings(const llvm::Module& module) {
  if (module.getFunction("printf") == nullptr) return {};
  std::vector<std::string> strings;
  for (const llvm::GlobalVariable& global : module.globals()) {
    if (const std::optional<llvm::StringRef> text = builtins::text_of(&global)) strings.push_back(text->str());
  }
  std::ranges::sort(strings);
  strings.erase(std::unique(strings.begin(), strings.end()), strings.end());
  return strings;
}

}  // namespace teracl::compiler
