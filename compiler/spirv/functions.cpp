#include <fmt/format.h>
#include <llvm/IR/CFG.h>

#include "compiler/spirv/lines.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using Code = std::span<const Instruction>;

llvm::AttrBuilder extension_attributes(Translation& t, Id id, llvm::Type* type) {
  llvm::AttrBuilder attributes(t.context);
  if (!type->isIntegerTy()) return attributes;
  if (t.has_parameter_attribute(id, spv::FunctionParameterAttributeSext)) {
    attributes.addAttribute(llvm::Attribute::SExt);
  } else if (t.has_parameter_attribute(id, spv::FunctionParameterAttributeZext)) {
    attributes.addAttribute(llvm::Attribute::ZExt);
  }
  return attributes;
}

// NoWrite is left out: producers derive it from `const`, which a kernel may cast away.
llvm::AttrBuilder parameter_attributes(Translation& t, const Instruction& parameter, const llvm::Argument& argument) {
  const Id id = parameter.result;
  llvm::Type* type = t.type(parameter.type);
  llvm::AttrBuilder attributes = extension_attributes(t, id, type);
  if (!argument.getType()->isPointerTy()) return attributes;
  const bool is_by_value = t.has_parameter_attribute(id, spv::FunctionParameterAttributeByVal);
  if (is_by_value || type->isAggregateType()) {
    llvm::Type* copied = type->isPointerTy() ? t.data_type(t.pointee_id_of(id)) : type;
    attributes.addByValAttr(copied).addAlignmentAttr(variable_alignment(t, id, copied));
    return attributes;
  }
  if (t.has_parameter_attribute(id, spv::FunctionParameterAttributeNoAlias) ||
      t.decoration(id, spv::DecorationRestrict) != nullptr) {
    attributes.addAttribute(llvm::Attribute::NoAlias);
  }
  attributes.addAlignmentAttr(decorated_alignment(t, id));
  return attributes;
}

// Kernels take structs and arrays through byval pointers.
llvm::FunctionType* kernel_type(Translation& t, llvm::FunctionType* type) {
  t.require(type->getReturnType()->isVoidTy(), "a kernel returns a value");
  llvm::SmallVector<llvm::Type*> parameters(type->params());
  for (llvm::Type*& parameter : parameters) {
    if (parameter->isAggregateType()) parameter = t.builder.getPtrTy(kPrivate);
  }
  return llvm::FunctionType::get(type->getReturnType(), parameters, false);
}

class Body {
 public:
  Body(Translation& t, llvm::Function& function) : t_(t), b_(t.builder), function_(function) {}

  void translate(Code code) {
    for (const Instruction& in : code) {
      if (in.op != spv::OpLabel) continue;
      Entry& label = t_.entry(in.result);
      label.value = llvm::BasicBlock::Create(t_.context, label.name, &function_);
    }
    b_.SetInsertPoint(&function_.getEntryBlock());
    llvm::Argument* argument = function_.arg_begin();
    Lines lines(t_, function_, code);
    for (const Instruction& in : code.subspan(1)) {
      t_.current = &in;
      lines.follow(in);
      if (in.op == spv::OpFunctionParameter) {
        define_parameter(in, *argument++);
      } else {
        translate(in);
      }
    }
    t_.require(is_terminated(), "the function's last block has no terminator");
    for (const Instruction* phi : phis_) complete_phi(*phi);
    b_.ClearInsertionPoint();
  }

 private:
  [[nodiscard]] bool is_terminated() const { return b_.GetInsertBlock()->getTerminator() != nullptr; }

  void define_parameter(const Instruction& in, llvm::Argument& argument) {
    t_.require(started_.empty(), "it follows a label");
    llvm::Type* type = t_.type(in.type);
    argument.setName(t_.entry(in.result).name);
    t_.define(in, type == argument.getType() ? static_cast<llvm::Value*>(&argument) : b_.CreateLoad(type, &argument));
  }

  llvm::BasicBlock* block(Id id) {
    auto* found = llvm::dyn_cast_if_present<llvm::BasicBlock>(t_.entry(id).value);
    if (found == nullptr || found->getParent() != &function_) t_.invalid(fmt::format("%{} is no label here", id));
    return found;
  }

  void translate(const Instruction& in) {
    if (in.op == spv::OpLabel) {
      t_.require(started_.empty() || is_terminated(), "the block before it has no terminator");
      b_.SetInsertPoint(block(in.result));
      started_.insert(b_.GetInsertBlock());
      return;
    }
    if (in.op == spv::OpLoopMerge) note_loop(in);
    if (is_annotation(in.op) || (in.op == spv::OpExtInst && is_non_semantic(t_, in))) return;
    t_.require(!started_.empty() && !is_terminated(), "it stands outside a block");
    llvm::Value* result = translate_control(in);
    if (result == nullptr) result = translate_operation(t_, in);
    if (in.result != 0) t_.define(in, result);
  }

  llvm::Value* translate_control(const Instruction& in) {
    switch (in.op) {
      case spv::OpBranch: return with_loop_hint(b_.CreateBr(block(in[0])));
      case spv::OpBranchConditional:
        return with_loop_hint(b_.CreateCondBr(t_.value(in[0], b_.getInt1Ty()), block(in[1]), block(in[2])));
      case spv::OpSwitch: return translate_switch(in);
      case spv::OpReturn: return b_.CreateRetVoid();
      case spv::OpReturnValue: return b_.CreateRet(t_.value(in[0], function_.getReturnType()));
      case spv::OpUnreachable: return b_.CreateUnreachable();
      case spv::OpFunctionCall: return call(in);
      case spv::OpPhi: phis_.push_back(&in); return b_.CreatePHI(t_.data_type(in.type), in.size() / 2);
      default: return nullptr;
    }
  }

  llvm::Value* translate_switch(const Instruction& in) {
    llvm::Value* selector = t_.integer(in[0]);
    const unsigned width = selector->getType()->getIntegerBitWidth();
    llvm::SwitchInst* jump = b_.CreateSwitch(selector, block(in[1]));
    for (std::size_t next = 2; next < in.size();) {
      std::uint64_t literal = in[next++];
      if (width > 32) literal |= std::uint64_t{in[next++]} << 32;
      jump->addCase(b_.getInt(llvm::APInt(64, literal).trunc(width)), block(in[next++]));
    }
    return jump;
  }

  llvm::Value* call(const Instruction& in) {
    auto* callee = llvm::dyn_cast_if_present<llvm::Function>(t_.entry(in[0]).value);
    t_.require(callee != nullptr && callee->arg_size() == in.size() - 1,
               "it calls no function of that many parameters");
    llvm::SmallVector<llvm::Value*> arguments;
    for (const llvm::Argument& parameter : callee->args()) {
      arguments.push_back(t_.value(in[parameter.getArgNo() + 1], parameter.getType()));
    }
    llvm::CallInst* result = b_.CreateCall(callee, arguments);
    result->setCallingConv(callee->getCallingConv());
    result->setAttributes(callee->getAttributes());
    return result;
  }

  // LLVM wants a value for each edge, where SPIR-V gives one for each parent.
  void complete_phi(const Instruction& in) {
    t_.current = &in;
    auto* phi = llvm::cast<llvm::PHINode>(t_.entry(in.result).value);
    llvm::SmallDenseMap<llvm::BasicBlock*, llvm::Value*> incoming;
    for (std::size_t i = 0; i < in.size(); i += 2) {
      llvm::BasicBlock* parent = block(in[i + 1]);
      b_.SetInsertPoint(parent->getTerminator());
      incoming[parent] = t_.value(in[i], phi->getType());
    }
    for (llvm::BasicBlock* parent : llvm::predecessors(phi->getParent())) {
      t_.require(incoming.contains(parent), "it has no value for one of its block's parents");
      phi->addIncoming(incoming[parent], parent);
    }
  }

  void note_loop(const Instruction& in) {
    const std::uint32_t control = in[2];
    llvm::SmallVector<llvm::Metadata*> hint;
    if ((control & spv::LoopControlDontUnrollMask) != 0) {
      hint = {llvm::MDString::get(t_.context, "llvm.loop.unroll.disable")};
    } else if ((control & spv::LoopControlPartialCountMask) != 0) {
      // Each of the masks from DependencyLength to PeelCount has a parameter before the count.
      const int skipped =
          std::popcount(control & (spv::LoopControlPartialCountMask - spv::LoopControlDependencyLengthMask));
      hint = {llvm::MDString::get(t_.context, "llvm.loop.unroll.count"),
              llvm::ConstantAsMetadata::get(b_.getInt32(std::clamp(in[3 + skipped], 1U, 1U << 16)))};
    } else if ((control & spv::LoopControlUnrollMask) != 0) {
      hint = {llvm::MDString::get(t_.context, "llvm.loop.unroll.enable")};
    } else {
      return;
    }
    llvm::MDNode* loop = llvm::MDNode::getDistinct(t_.context, {nullptr, llvm::MDNode::get(t_.context, hint)});
    loop->replaceOperandWith(0, loop);
    loop_hints_[b_.GetInsertBlock()] = loop;
  }

  // A header's hint is noted when its block is translated, so only the branches back to it find it.
  llvm::Value* with_loop_hint(llvm::BranchInst* branch) {
    for (llvm::BasicBlock* target : branch->successors()) {
      if (llvm::MDNode* loop = loop_hints_.lookup(target)) branch->setMetadata(llvm::LLVMContext::MD_loop, loop);
    }
    return branch;
  }

  Translation& t_;
  llvm::IRBuilderBase& b_;
  llvm::Function& function_;
  llvm::SmallPtrSet<llvm::BasicBlock*, 16> started_;
  std::vector<const Instruction*> phis_;
  llvm::DenseMap<llvm::BasicBlock*, llvm::MDNode*> loop_hints_;
};

// Clang imports a built-in once for each pointee type that it has guessed.
llvm::Function* earlier_import(Translation& t, Id id, llvm::FunctionType* type) {
  if (!is_import(t, id)) return nullptr;
  llvm::Function* earlier = t.module.getFunction(t.decoration(id, spv::DecorationLinkageAttributes)->string(2));
  return earlier != nullptr && !earlier->hasLocalLinkage() && earlier->getFunctionType() == type ? earlier : nullptr;
}

}  // namespace

void declare_function(Translation& t, Code function, bool is_kernel) {
  const Instruction& head = function.front();
  t.current = &head;
  auto* type = llvm::cast<llvm::FunctionType>(t.type(t.declaration(head[1], spv::OpTypeFunction).result));
  const bool has_body = std::ranges::find(function, spv::OpLabel, &Instruction::op) != function.end();
  t.require(has_body || (is_import(t, head.result) && !is_kernel), "it has no body, and is not an import");
  Entry& entry = t.entry(head.result);
  entry.value = has_body ? nullptr : earlier_import(t, head.result, type);
  if (entry.value != nullptr) return;

  auto* result =
      llvm::Function::Create(is_kernel ? kernel_type(t, type) : type, llvm::GlobalValue::InternalLinkage, "", t.module);
  entry.value = result;
  result->setCallingConv(is_kernel ? llvm::CallingConv::SPIR_KERNEL : llvm::CallingConv::SPIR_FUNC);
  result->setDoesNotThrow();
  result->setConvergent();
  result->addRetAttrs(extension_attributes(t, head.result, type->getReturnType()));
  if (!is_kernel) apply_linkage(t, head.result, *result);

  unsigned index = 0;
  for (const Instruction& in : function) {
    if (in.op != spv::OpFunctionParameter) continue;
    t.require(index < type->getNumParams() && t.type(in.type) == type->getParamType(index),
              "its parameters do not fit its type");
    result->addParamAttrs(index, parameter_attributes(t, in, *result->getArg(index)));
    ++index;
  }
  t.require(index == type->getNumParams(), "it has too few parameters");
}

void define_function(Translation& t, Code function) {
  if (std::ranges::find(function, spv::OpLabel, &Instruction::op) == function.end()) return;
  Body(t, *llvm::cast<llvm::Function>(t.entry(function.front().result).value)).translate(function);
}

}  // namespace teracl::compiler::spirv
