#include <fmt/format.h>

#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using CastOp = llvm::Instruction::CastOps;
using llvm::Value;

Value* checked_cast(Translation& t, CastOp op, Value* value, llvm::Type* type) {
  t.require(llvm::CastInst::castIsValid(op, value->getType(), type), "it cannot convert between these types");
  return t.builder.CreateCast(op, value, type);
}

// A plain instruction if one does the job, and otherwise OpenCL C's convert_ function.
Value* convert_number(Translation& t, const Instruction& in, Value* value, Sign from, Sign to, bool to_float) {
  llvm::Type* source = value->getType();
  llvm::Type* type = t.type(in.type);
  t.require((to_float ? type->isFPOrFPVectorTy() : type->isIntOrIntVectorTy()) && lanes_of(type) == lanes_of(source),
            "it cannot convert between these types");
  const bool saturates =
      !to_float && (from != to || t.decoration(in.result, spv::DecorationSaturatedConversion) != nullptr);
  const Instruction* rounding = t.decoration(in.result, spv::DecorationFPRoundingMode);
  const std::uint32_t default_mode = to_float ? spv::FPRoundingModeRTE : spv::FPRoundingModeRTZ;
  const bool rounds = rounding != nullptr && (*rounding)[2] != default_mode && (to_float || source->isFPOrFPVectorTy());
  if (!saturates && !rounds) {
    const CastOp op = llvm::CastInst::getCastOpcode(value, from == Sign::Signed, type, to == Sign::Signed);
    return checked_cast(t, op, value, type);
  }
  const std::string name = fmt::format("convert_{}{}{}", opencl_type_name(t, type, to), saturates ? "_sat" : "",
                                       rounds ? rounding_suffix(t, (*rounding)[2]) : "");
  return call_builtin(t, name, type, {{value, from}});
}

Value* bitcast(Translation& t, Value* value, llvm::Type* type) {
  if (value->getType() == type) return value;
  if (value->getType()->isPointerTy() && type->isPointerTy()) return t.builder.CreateAddrSpaceCast(value, type);
  if (value->getType()->isPointerTy()) value = t.builder.CreatePtrToInt(value, t.size_type());
  if (!type->isPointerTy()) return checked_cast(t, CastOp::BitCast, value, type);
  return t.builder.CreateIntToPtr(checked_cast(t, CastOp::BitCast, value, t.size_type()), type);
}

Value* cast_address_space(Translation& t, const Instruction& in) {
  llvm::Type* type = t.type(t.declaration(in.type, spv::OpTypePointer).result);
  return t.builder.CreateAddrSpaceCast(t.pointer(in[0]), type);
}

// Gives null unless the generic pointer is into the result's address space.
Value* checked_address_space_cast(Translation& t, const Instruction& in) {
  Value* pointer = t.value(in[0], t.builder.getPtrTy(kGeneric));
  const unsigned space = address_space_of(t, in[1]);
  t.require(space == kGlobal || space == kLocal || space == kPrivate, "generic pointers do not cover that storage");
  const char* name = space == kGlobal ? "__to_global" : space == kLocal ? "__to_local" : "__to_private";
  return call_symbol(t, name, llvm::FunctionType::get(t.builder.getPtrTy(space), {pointer->getType()}, false), pointer);
}

}  // namespace

llvm::Value* translate_conversion(Translation& t, const Instruction& in) {
  constexpr Sign kSigned = Sign::Signed;
  constexpr Sign kUnsigned = Sign::Unsigned;
  if ((in.op == spv::OpBitcast || in.op == spv::OpPtrCastToGeneric) && t.entry(in.result).is_in_builtin)
    return t.value(in[0]);
  switch (in.op) {
    case spv::OpConvertFToU: return convert_number(t, in, t.floats(in[0]), kUnsigned, kUnsigned, false);
    case spv::OpConvertFToS: return convert_number(t, in, t.floats(in[0]), kSigned, kSigned, false);
    case spv::OpConvertUToF: return convert_number(t, in, t.integers(in[0]), kUnsigned, kUnsigned, true);
    case spv::OpConvertSToF: return convert_number(t, in, t.integers(in[0]), kSigned, kSigned, true);
    case spv::OpFConvert: return convert_number(t, in, t.floats(in[0]), kSigned, kSigned, true);
    case spv::OpUConvert: return convert_number(t, in, t.integers(in[0]), kUnsigned, kUnsigned, false);
    case spv::OpSConvert: return convert_number(t, in, t.integers(in[0]), kSigned, kSigned, false);
    case spv::OpSatConvertSToU: return convert_number(t, in, t.integers(in[0]), kSigned, kUnsigned, false);
    case spv::OpSatConvertUToS: return convert_number(t, in, t.integers(in[0]), kUnsigned, kSigned, false);
    case spv::OpConvertPtrToU: return checked_cast(t, CastOp::PtrToInt, t.value(in[0]), t.type(in.type));
    case spv::OpConvertUToPtr: return checked_cast(t, CastOp::IntToPtr, t.value(in[0]), t.type(in.type));
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr: return cast_address_space(t, in);
    case spv::OpGenericCastToPtrExplicit: return checked_address_space_cast(t, in);
    case spv::OpBitcast: return bitcast(t, t.value(in[0]), t.data_type(in.type));
    default: return nullptr;
  }
}

}  // namespace teracl::compiler::spirv
