#include "compiler/builtins/call.h"

#include "compiler/error.h"

namespace teracl::compiler::builtins {

unsigned lanes_of(const Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector == nullptr ? 1 : vector->getNumElements();
}

void Call::require(bool condition) const {
  if (!condition) throw CompileError("the built-in function '" + name().str() + "' has no overload for these types");
}

Value* Call::intrinsic(llvm::Intrinsic::ID id, llvm::ArrayRef<Value*> arguments) const {
  return ir.CreateIntrinsic(id, {arguments[0]->getType()}, arguments);
}

Value* Call::call_library(const llvm::Twine& function, llvm::ArrayRef<Value*> arguments) const {
  llvm::Function& callee = library.import(function);
  require(llvm::equal(callee.getFunctionType()->params(), llvm::map_range(arguments, std::mem_fn(&Value::getType))));
  return ir.CreateCall(&callee, arguments);
}

Value* Call::call_typed(const llvm::Twine& function, llvm::ArrayRef<Value*> arguments) const {
  const Type* first = arguments[0]->getType();
  return call_library(
      function + (first->isIntOrIntVectorTy() ? "_i" : "_f") + llvm::Twine(first->getScalarSizeInBits()), arguments);
}

Value* Call::bits_of(Value* value) const {
  return ir.CreateBitCast(value, ir.getIntNTy(value->getType()->getScalarSizeInBits()));
}

Value* Call::widen_half(Value* value) const {
  return value->getType()->isHalfTy() ? ir.CreateFPExt(value, ir.getFloatTy()) : value;
}

Values Call::split(Value* value) const {
  if (!value->getType()->isVectorTy()) return {value};
  Values lanes;
  for (unsigned index = 0; index < lanes_of(value->getType()); ++index) {
    lanes.push_back(ir.CreateExtractElement(value, index));
  }
  return lanes;
}

Value* Call::join(llvm::ArrayRef<Value*> lanes) const {
  if (lanes.size() == 1) return lanes[0];
  Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(lanes[0]->getType(), lanes.size()));
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    vector = ir.CreateInsertElement(vector, lanes[index], index);
  }
  return vector;
}

}  // namespace teracl::compiler::builtins
