#include "compiler/r600/legalize/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/debug.h"
#include "compiler/error.h"

namespace teracl::r600::legalize {
namespace {

using compiler::Primitive;

constexpr std::uint32_t kLastGroup = 65534;              // Of one dispatch, along each axis.
constexpr std::uint64_t kMaxVariableBytes = 1 << 28;     // Keeps offsets clear of a pointer's tag.
constexpr std::uint64_t kMaxConstantBufferBytes = 4096;  // More would crowd the constant cache.

void write_bytes(const llvm::Constant& initializer, std::byte* out) {
  if (initializer.isNullValue() || llvm::isa<llvm::UndefValue>(initializer)) return;
  if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&initializer)) {
    std::ranges::transform(data->getRawDataValues(), out, [](char byte) { return static_cast<std::byte>(byte); });
    return;
  }
  if (!initializer.getType()->isArrayTy() || !initializer.getType()->getArrayElementType()->isIntegerTy(8)) {
    refuse(initializer, "constant data must be plain bytes");
  }
  for (const llvm::Use& element : initializer.operands()) {
    if (const auto* byte = llvm::dyn_cast<llvm::ConstantInt>(element)) {
      out[element.getOperandNo()] = static_cast<std::byte>(byte->getZExtValue());
    } else if (!llvm::isa<llvm::UndefValue>(element)) {
      refuse(*element, "constant data must be plain bytes");
    }
  }
}

// Returns the offset of a new object at the end of `size`, which grows.
std::uint64_t append(std::uint64_t& size, std::uint64_t bytes, llvm::Align alignment) {
  const std::uint64_t offset = llvm::alignTo(size, alignment);
  size = llvm::SaturatingAdd(offset, bytes);
  return offset;
}

// Bytes of a byval parameter or of a buffer, at a constant offset.
struct FixedRead {
  const llvm::Argument* parameter;
  std::uint32_t begin;
  std::uint32_t end;
};

std::optional<FixedRead> as_fixed_read(const llvm::LoadInst& load) {
  const llvm::DataLayout& layout = load.getDataLayout();
  llvm::APInt offset(layout.getIndexTypeSizeInBits(load.getPointerOperandType()), 0);
  const auto* parameter =
      llvm::dyn_cast<llvm::Argument>(load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (parameter == nullptr || offset.isNegative()) return std::nullopt;
  std::uint64_t limit = 0;
  if (parameter->hasByValAttr()) {
    limit = layout.getTypeAllocSize(parameter->getParamByValType());
  } else if (const unsigned space = parameter->getType()->getPointerAddressSpace();
             load.isSimple() && (space == compiler::kGlobal || space == compiler::kConstant)) {
    limit = kMaxConstantBufferBytes;
  }
  const std::uint64_t end = offset.getZExtValue() + layout.getTypeStoreSize(load.getType());
  if (end > limit) return std::nullopt;
  return FixedRead{parameter, static_cast<std::uint32_t>(offset.getZExtValue()), static_cast<std::uint32_t>(end)};
}

bool needs_copy(const llvm::Value& pointer) {
  return std::ranges::any_of(pointer.users(), [&](const llvm::User* user) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(user)) return !as_fixed_read(*load);
    return !llvm::isa<llvm::GetElementPtrInst>(user) || needs_copy(*user);
  });
}

}  // namespace

unsigned most_frame_registers(const Chip& chip, const Variant& variant) {
  constexpr unsigned kShared = 240;  // By the waves of a group, on any chip.
  constexpr unsigned kForTheRest = 12;
  constexpr unsigned kMost = 68;  // It leaves room for three waves.
  if (debug_enabled("r600-no-frame")) return 0;
  const auto [width, height, depth] = variant.local_size.value_or(compiler::Extent{kMaxGroupSize, 1, 1});
  const unsigned waves = llvm::divideCeil(width * height * depth, chip.wave_size);
  return std::min(kMost, (kShared / waves) - kForTheRest);
}

KernelInputs::KernelInputs(const llvm::Function& kernel, const Variant& variant, ValueMap& values, KernelLayout& layout)
    : variant_(variant), values_(values), emitter_(values.emitter()), layout_(layout) {
  bind_parameters(kernel);
  bind_private_memory(kernel);
  bind_variables(*kernel.getParent());
}

Vals KernelInputs::parameter_words(const llvm::Argument& parameter) const {
  Vals words;
  const unsigned index = parameter.getArgNo();
  for (unsigned word = layout_.parameter_words[index]; word < layout_.parameter_words[index + 1]; ++word) {
    words.push_back(argument(word));
  }
  return words;
}

void KernelInputs::bind_parameters(const llvm::Function& kernel) {
  layout_.parameter_words = {abi::kFirstParameter};
  for (const llvm::Argument& parameter : kernel.args()) {
    llvm::Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
    const bool is_pointer = !parameter.hasByValAttr() && type->isPointerTy();
    const std::uint64_t words = is_pointer ? 1 : llvm::divideCeil(values_.layout().getTypeAllocSize(type), 4);
    if (layout_.parameter_words.back() + words > abi::kMaxArgumentWords) {
      throw compiler::CompileError("a kernel's arguments must fit in 64 KiB on the GPU");
    }
    layout_.parameter_words.push_back(layout_.parameter_words.back() + words);
    if (parameter.hasByValAttr() || parameter.use_empty()) continue;
    Vals parts = parameter_words(parameter);
    // The mask changes nothing, but shows that a buffer is aligned.
    if (is_pointer && variant_.is_busy && type->getPointerAddressSpace() != compiler::kLocal) parts[0] = parts[0] & ~3U;
    values_.set(parameter, is_pointer ? parts : values_.from_memory(type, parts));
  }
}

void KernelInputs::bind_private_memory(const llvm::Function& kernel) {
  std::uint64_t size = 0;
  const auto place = [&](const llvm::Value& object, std::uint64_t bytes, llvm::Align alignment) {
    values_.set(object, {emitter_.word(append(size, bytes, std::max(alignment, llvm::Align(4))))});
    if (size > kMaxPrivateBytes) {
      throw compiler::CompileError(
          fmt::format("a work-item on the GPU can have at most {} bytes of private memory", kMaxPrivateBytes));
    }
  };
  for (const llvm::Argument& parameter : kernel.args()) {
    if (!parameter.hasByValAttr()) continue;
    const std::uint64_t bytes = values_.layout().getTypeAllocSize(parameter.getParamByValType());
    place(parameter, needs_copy(parameter) ? llvm::alignTo(bytes, 4) : 0, parameter.getParamAlign().valueOrOne());
  }
  for (const llvm::Instruction& instruction : kernel.getEntryBlock()) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable == nullptr) continue;
    const auto bytes = variable->getAllocationSize(values_.layout());
    if (!bytes) refuse(*variable, "its size is not a constant");
    place(*variable, *bytes, variable->getAlign());
  }
  if (size <= 4 * most_frame_registers(emitter_.chip(), variant_)) {
    layout_.frame_registers = llvm::divideCeil(size, 4);
  } else {
    layout_.private_bytes = llvm::alignTo(size, abi::kMaxAccessBytes);
  }

  group_size_ = local_size(0) * local_size(1) * local_size(2);
  const Val item = (((local_id(2) * local_size(1)) + local_id(1)) * local_size(0)) + local_id(0);
  const Val stride = argument(abi::kScratchStride);
  const Val group = (linear_group() * (group_size_ * stride)) + abi::kGuardBytes;
  first_private_dword_ = group + (item * 4);
  emitter_.op(LegalOp::SpillBase,
              {group + (group_size_ * layout_.private_bytes) + (item * (stride - layout_.private_bytes))});
}

void KernelInputs::bind_variables(const llvm::Module& module) {
  std::multimap<llvm::Align, const llvm::GlobalVariable*, std::greater<>> variables;  // In this order they pack best.
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.use_empty()) variables.emplace(variable.getAlign().valueOrOne(), &variable);
  }
  std::uint64_t local_bytes = 0;
  std::uint64_t constant_bytes = 0;
  for (const auto [alignment, variable] : variables) {
    const bool is_local = variable->getAddressSpace() == compiler::kLocal;
    std::uint64_t& total = is_local ? local_bytes : constant_bytes;
    const auto offset = static_cast<std::uint32_t>(
        append(total, values_.layout().getTypeAllocSize(variable->getValueType()), alignment));
    if (total > kMaxVariableBytes) throw compiler::CompileError("a kernel's variables exceed 256 MiB");
    if (is_local) {
      values_.set(*variable, {emitter_.word(offset)});
      continue;
    }
    if (!variable->isConstant() || !variable->hasInitializer() || variable->getAddressSpace() == compiler::kPrivate) {
      refuse(*variable, "it is neither local memory nor constant data");
    }
    layout_.constant_data.resize(constant_bytes);
    write_bytes(*variable->getInitializer(), layout_.constant_data.data() + offset);
    values_.set(*variable, {argument(abi::kConstantData) + offset});
  }
  layout_.local_bytes = local_bytes;
}

Val KernelInputs::local_size(unsigned dimension) const {
  if (variant_.local_size) return emitter_.word(variant_.local_size->at(dimension));
  return emitter_.bounded(kMaxGroupSize, LegalOp::Argument, {abi::kLocalSize + dimension});
}

Val KernelInputs::local_id(unsigned dimension) const {
  return emitter_.bounded(local_size(dimension).constant().value_or(kMaxGroupSize) - 1, LegalOp::LocalId, {dimension});
}

Val KernelInputs::group_in_dispatch(unsigned dimension) const {
  return emitter_.bounded(std::min(kLastGroup, last_group(dimension)), LegalOp::GroupId, {dimension});
}

std::uint32_t KernelInputs::last_group(unsigned dimension) const {
  if (!variant_.global_size) return std::numeric_limits<std::uint32_t>::max();
  return (variant_.global_size->at(dimension) / variant_.local_size->at(dimension)) - 1;
}

Val KernelInputs::first_group(unsigned dimension) const {
  if (!variant_.global_size) return argument(abi::kFirstGroup + dimension);
  return emitter_.bounded(last_group(dimension), LegalOp::Argument, {abi::kFirstGroup + dimension});
}

// An index past the end must not reach another value's register.
std::optional<Val> KernelInputs::frame_index(Val offset) const {
  if (layout_.frame_registers == 0) return std::nullopt;
  return min_unsigned(offset >> 2, layout_.frame_registers - 1);
}

Val KernelInputs::linear_group() const {
  const auto count = [&](unsigned dimension) {
    return emitter_.bounded(kLastGroup + 1, LegalOp::Argument, {abi::kDispatchGroups + dimension});
  };
  return (((group_in_dispatch(2) * count(1)) + group_in_dispatch(1)) * count(0)) + group_in_dispatch(0);
}

Val KernelInputs::private_address(Val offset) const {
  const bool needs_product = !offset.constant() && !std::has_single_bit(group_size_.constant().value_or(0));
  if (needs_product) return emitter_.op(LegalOp::MulAddU24, {offset, group_size_, first_private_dword_});
  const Sum address = split_constant(first_private_dword_ + (offset * group_size_));
  return address.variable + address.constant;
}

Val KernelInputs::local_overflow_bias() const {
  return argument(abi::kLocalOverflow) + (linear_group() * argument(abi::kLocalOverflowStride)) -
         emitter_.chip().lds_bytes;
}

Vals KernelInputs::query(Primitive primitive, const llvm::CallInst& call) const {
  if (primitive == Primitive::WorkDim) return {emitter_.bounded(3, LegalOp::Argument, {abi::kWorkDim})};
  if (primitive == Primitive::AddressSpaceOf) {
    const Val pointer = values_.scalar(call.getArgOperand(0));
    return {select(less(pointer, abi::kLocalBase), compiler::kGlobal,
                   select(less(pointer, abi::kPrivateBase), compiler::kLocal, compiler::kPrivate))};
  }
  const unsigned dimension = compiler::dimension_of(call);
  // The device has 32 address bits, so no size or id needs a second word.
  const auto wide = [&](Val value) { return Vals{value, emitter_.word(0)}; };
  switch (primitive) {
    case Primitive::LocalId: return {local_id(dimension)};
    case Primitive::LocalSize: return {local_size(dimension)};
    case Primitive::EnqueuedLocalSize:
      return {emitter_.bounded(kMaxGroupSize, LegalOp::Argument, {abi::kEnqueuedLocalSize + dimension})};
    case Primitive::GlobalId:
      // Groups that are smaller than enqueued lie on an edge, so their dispatch is one group thick.
      return wide(
          (group_in_dispatch(dimension) * local_size(dimension)) + local_id(dimension) +
          (variant_.global_size ? first_group(dimension) * local_size(dimension) : argument(abi::kIdBase + dimension)));
    case Primitive::GlobalSize: return wide(argument(abi::kGlobalSize + dimension));
    case Primitive::GlobalOffset: return wide(argument(abi::kGlobalOffset + dimension));
    case Primitive::GroupId: return wide(group_in_dispatch(dimension) + first_group(dimension));
    case Primitive::NumGroups: return wide(argument(abi::kNumGroups + dimension));
    default: refuse(call);
  }
}

std::optional<unsigned> KernelInputs::bank_of(const llvm::Argument& buffer, std::uint32_t bytes) const {
  std::vector<ConstantBuffer>& buffers = layout_.constant_buffers;
  const auto index = static_cast<unsigned>(std::ranges::find(buffers, buffer.getArgNo(), &ConstantBuffer::parameter) -
                                           buffers.begin());
  if (index == abi::kMaxBufferBanks) return std::nullopt;
  if (index == buffers.size()) buffers.push_back({buffer.getArgNo()});
  buffers[index].bytes = std::max(buffers[index].bytes, bytes);
  return abi::kFirstBufferBank + index;
}

Vals KernelInputs::read_constant(const llvm::LoadInst& load, const Coherence& coherence) const {
  const std::optional<FixedRead> read = as_fixed_read(load);
  if (!read) return {};
  const llvm::Argument& parameter = *read->parameter;
  std::optional<unsigned> bank;
  if (!parameter.hasByValAttr()) {
    if (!variant_.binds_constants || coherence.may_be_written(parameter)) return {};
    bank = bank_of(parameter, read->end);
    if (!bank) return {};
  }
  Vals words;
  for (unsigned word = read->begin / 4; 4 * word < read->end; ++word) {
    words.push_back(bank ? emitter_.op(LegalOp::BufferWord, {*bank, word})
                         : argument(layout_.parameter_words[parameter.getArgNo()] + word));
  }
  return bit_range(words, 8 * (read->begin % 4), 8 * (read->end - read->begin));
}

Vals KernelInputs::words_to_copy(const llvm::Argument& parameter) const {
  return parameter.hasByValAttr() && needs_copy(parameter) ? parameter_words(parameter) : Vals{};
}

}  // namespace teracl::r600::legalize
