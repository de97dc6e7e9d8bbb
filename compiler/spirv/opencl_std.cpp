#include <fmt/format.h>
#include <spirv/unified1/OpenCL.std.h>

#include "compiler/spirv/builtin_call.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/translation.h"

namespace teracl::compiler::spirv {
namespace {

using llvm::Value;

// An OpExtInst's own operands follow the set and the instruction's number.
constexpr std::size_t kFirst = 2;

std::string lane_suffix(llvm::Type* type) { return type->isVectorTy() ? std::to_string(lanes_of(type)) : ""; }

Argument offset(Translation& t, Id id) { return {t.resize(t.integer(id), t.size_type())}; }

// Pointee types come from the data, as Clang often passes a pointer to bytes.
Value* vector_load(Translation& t, const Instruction& in, std::string_view stem, bool of_halves) {
  llvm::Type* type = t.data_type(in.type);
  llvm::Type* element = of_halves ? t.builder.getHalfTy() : type->getScalarType();
  return call_builtin(
      t, std::string(stem) + lane_suffix(type), type,
      {offset(t, in[kFirst]), {.value = t.pointer(in[kFirst + 1]), .pointee = element, .is_const = true}});
}

Value* vector_store(Translation& t, const Instruction& in, std::string_view stem, bool of_halves) {
  Value* data = t.value(in[kFirst]);
  llvm::Type* element = of_halves ? t.builder.getHalfTy() : data->getType()->getScalarType();
  const std::string_view rounding = in.size() > kFirst + 3 ? rounding_suffix(t, in[kFirst + 3]) : "";
  return call_builtin(t, fmt::format("{}{}{}", stem, lane_suffix(data->getType()), rounding), t.builder.getVoidTy(),
                      {{data}, offset(t, in[kFirst + 1]), {.value = t.pointer(in[kFirst + 2]), .pointee = element}});
}

// The aligned forms have no scalar overload in OpenCL C, since they would be the plain ones.
Value* aligned_load(Translation& t, const Instruction& in) {
  return vector_load(t, in, t.type(in.type)->isVectorTy() ? "vloada_half" : "vload_half", true);
}

Value* aligned_store(Translation& t, const Instruction& in) {
  return vector_store(t, in, t.value(in[kFirst])->getType()->isVectorTy() ? "vstorea_half" : "vstore_half", true);
}

Value* print(Translation& t, const Instruction& in) {
  llvm::Type* format = t.builder.getPtrTy(kConstant);
  llvm::SmallVector<Value*> arguments{t.pointer(in[kFirst])};
  if (arguments[0]->getType() != format) t.unsupported("a printf format outside constant memory");
  for (const Id id : in.from(kFirst + 1)) arguments.push_back(t.value(id));
  return call_symbol(t, "printf", llvm::FunctionType::get(t.builder.getInt32Ty(), {format}, true), arguments);
}

Value* shuffle(Translation& t, const Instruction& in, std::string_view name) {
  llvm::SmallVector<Argument> arguments;
  for (const Id id : in.from(kFirst)) arguments.push_back({t.value(id)});
  return call_builtin(t, name, t.data_type(in.type), arguments);
}

Value* upsample(Translation& t, const Instruction& in, Sign sign) {
  return call_builtin(t, "upsample", t.data_type(in.type),
                      {{t.integers(in[kFirst]), sign}, {t.integers(in[kFirst + 1])}});
}

// A function of operands that have as many lanes as the result, or are scalars that stand for all lanes. A pointer
// operand receives a second result: the exponent or sign of frexp, remquo and lgamma_r, or else another of the first.
Value* elementwise(Translation& t, const Instruction& in, std::string_view name, Sign sign) {
  llvm::Type* type = t.data_type(in.type);
  t.require(type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy(), "its result is not a number");
  const bool stores_int = in[1] == OpenCLLIB::Frexp || in[1] == OpenCLLIB::Remquo || in[1] == OpenCLLIB::Lgamma_r;
  llvm::Type* second_result = stores_int ? type->getWithNewType(t.builder.getInt32Ty()) : type;
  llvm::SmallVector<Argument> arguments;
  for (const Id id : in.from(kFirst)) arguments.push_back({t.splat_like(t.value(id), type), sign, second_result});
  return call_builtin(t, name, type, arguments);
}

Value* by_name(Translation& t, const Instruction& in) {
  if (!is_known(Kind::OpenClStd, in[1])) t.invalid(fmt::format("OpenCL.std has no instruction {}", in[1]));
  const std::string name = name_of(Kind::OpenClStd, in[1]);
  if (name.starts_with("u_")) return elementwise(t, in, name.substr(2), Sign::Unsigned);
  return elementwise(t, in, name.starts_with("s_") ? name.substr(2) : name, Sign::Signed);
}

}  // namespace

llvm::Value* translate_opencl_std(Translation& t, const Instruction& in) {
  if (in.op != spv::OpExtInst) return nullptr;
  switch (in[1]) {
    case OpenCLLIB::FClamp: return elementwise(t, in, "clamp", Sign::Signed);
    case OpenCLLIB::FMax_common: return elementwise(t, in, "max", Sign::Signed);
    case OpenCLLIB::FMin_common: return elementwise(t, in, "min", Sign::Signed);
    case OpenCLLIB::Nan: return elementwise(t, in, "nan", Sign::Unsigned);
    case OpenCLLIB::S_Upsample: return upsample(t, in, Sign::Signed);
    case OpenCLLIB::U_Upsample: return upsample(t, in, Sign::Unsigned);
    case OpenCLLIB::Shuffle: return shuffle(t, in, "shuffle");
    case OpenCLLIB::Shuffle2: return shuffle(t, in, "shuffle2");
    case OpenCLLIB::Vloadn: return vector_load(t, in, "vload", false);
    case OpenCLLIB::Vload_half:
    case OpenCLLIB::Vload_halfn: return vector_load(t, in, "vload_half", true);
    case OpenCLLIB::Vloada_halfn: return aligned_load(t, in);
    case OpenCLLIB::Vstoren: return vector_store(t, in, "vstore", false);
    case OpenCLLIB::Vstore_half:
    case OpenCLLIB::Vstore_half_r:
    case OpenCLLIB::Vstore_halfn:
    case OpenCLLIB::Vstore_halfn_r: return vector_store(t, in, "vstore_half", true);
    case OpenCLLIB::Vstorea_halfn:
    case OpenCLLIB::Vstorea_halfn_r: return aligned_store(t, in);
    case OpenCLLIB::Printf: return print(t, in);
    case OpenCLLIB::Prefetch: return t.pointer(in[kFirst]);  // Only a hint.
    default: return by_name(t, in);
  }
}

}  // namespace teracl::compiler::spirv
