#include "compiler/spirv/builtin_call.h"

#include <fmt/format.h>

#include <array>

namespace teracl::compiler::spirv {
namespace {

struct Scalar {
  std::string_view name;
  std::string_view code;
};

Scalar scalar_of(Translation& t, llvm::Type* type, Sign sign) {
  const bool is_signed = sign == Sign::Signed;
  if (type->isIntegerTy(8)) return is_signed ? Scalar{"char", "c"} : Scalar{"uchar", "h"};
  if (type->isIntegerTy(16)) return is_signed ? Scalar{"short", "s"} : Scalar{"ushort", "t"};
  if (type->isIntegerTy(32)) return is_signed ? Scalar{"int", "i"} : Scalar{"uint", "j"};
  if (type->isIntegerTy(64)) return is_signed ? Scalar{"long", "l"} : Scalar{"ulong", "m"};
  if (type->isIntegerTy(1)) return {"bool", "b"};
  if (type->isHalfTy()) return {"half", "Dh"};
  if (type->isFloatTy()) return {"float", "f"};
  if (type->isDoubleTy()) return {"double", "d"};
  if (type->isVoidTy()) return {"void", "v"};
  t.invalid("an operand is of a type that the instruction does not take");
}

std::string opaque_name(const llvm::TargetExtType& type) {
  if (type.getName() == "spirv.Sampler") return "ocl_sampler";
  if (type.getName() == "spirv.Event") return "ocl_event";
  constexpr std::array kAccess{"ro", "wo", "rw"};
  return fmt::format("ocl_{}_{}", image_name(type), kAccess.at(type.int_params().back()));
}

// Writes parameter types. A type that is not a plain scalar is written once, and then referred to by number.
class Mangler {
 public:
  explicit Mangler(Translation& t) : t_(t) {}

  std::string parameter(const Argument& argument) {
    llvm::Type* type = argument.value->getType();
    if (!type->isPointerTy()) return shorten({unqualified(type, argument.sign)});
    t_.require(argument.pointee != nullptr, "it takes no pointer there");
    std::vector<std::string> layers{unqualified(argument.pointee, argument.sign)};
    const unsigned space = type->getPointerAddressSpace();
    const std::string qualifiers =
        (space != kPrivate ? fmt::format("U3AS{}", space) : "") + (argument.is_const ? "K" : "");
    if (!qualifiers.empty()) layers.push_back(qualifiers + layers.back());
    layers.push_back("P" + layers.back());
    return shorten(layers);
  }

 private:
  std::string unqualified(llvm::Type* type, Sign sign) {
    if (const auto* opaque = llvm::dyn_cast<llvm::TargetExtType>(type)) {
      const std::string name = opaque_name(*opaque);
      return fmt::format("{}{}", name.size(), name);
    }
    const std::string_view code = scalar_of(t_, type->getScalarType(), sign).code;
    return type->isVectorTy() ? fmt::format("Dv{}_{}", lanes_of(type), code) : std::string(code);
  }

  // Each layer is the full spelling of a type, and ends with the layer before it.
  std::string shorten(const std::vector<std::string>& layers) {
    std::string text;
    std::size_t inner_length = 0;
    for (const std::string& layer : layers) {
      const auto earlier = std::ranges::find(seen_, layer);
      if (earlier != seen_.end()) {
        text = earlier == seen_.begin() ? "S_" : fmt::format("S{:X}_", earlier - seen_.begin() - 1);
      } else {
        text.insert(0, layer, 0, layer.size() - inner_length);
        const bool is_scalar = layer.size() == 1 || layer == "Dh";
        if (!is_scalar) seen_.push_back(layer);
      }
      inner_length = layer.size();
    }
    return text;
  }

  Translation& t_;
  std::vector<std::string> seen_;
};

}  // namespace

llvm::CallInst* call_builtin(Translation& t, std::string_view name, llvm::Type* result,
                             llvm::ArrayRef<Argument> arguments) {
  t.require(result->isVoidTy() || result->isSingleValueType(), "its result type is wrong");
  std::string symbol = fmt::format("_Z{}{}{}", name.size(), name, arguments.empty() ? "v" : "");
  Mangler mangler(t);
  llvm::SmallVector<llvm::Type*> types;
  llvm::SmallVector<llvm::Value*> values;
  for (const Argument& argument : arguments) {
    symbol += mangler.parameter(argument);
    types.push_back(argument.value->getType());
    values.push_back(argument.value);
  }
  return call_symbol(t, symbol, llvm::FunctionType::get(result, types, false), values);
}

llvm::CallInst* call_symbol(Translation& t, const std::string& symbol, llvm::FunctionType* type,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Function* callee = t.module.getFunction(symbol);
  if (callee == nullptr || callee->hasLocalLinkage()) {
    callee = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", t.module);
    claim_name(t, *callee, symbol);
    callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    callee->setDoesNotThrow();
    callee->setConvergent();
  }
  t.require(callee->getFunctionType() == type, fmt::format("its types do not fit the built-in {}", symbol));
  llvm::CallInst* call = t.builder.CreateCall(callee, arguments);
  call->setCallingConv(callee->getCallingConv());
  return call;
}

std::string opencl_type_name(Translation& t, llvm::Type* type, Sign sign) {
  const std::string name(scalar_of(t, type->getScalarType(), sign).name);
  return type->isVectorTy() ? name + std::to_string(lanes_of(type)) : name;
}

std::string_view rounding_suffix(Translation& t, std::uint32_t mode) {
  constexpr std::array<std::string_view, 4> kSuffixes{"_rte", "_rtz", "_rtp", "_rtn"};
  t.require(mode < kSuffixes.size(), "its rounding mode is unknown");
  return kSuffixes[mode];
}

}  // namespace teracl::compiler::spirv
