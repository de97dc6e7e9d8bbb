#include "compiler/spirv/grammar.h"

#include <algorithm>
#include <span>

namespace teracl::compiler::spirv {
namespace {

struct Row {
  const char* name;
  std::uint32_t number;
};

constexpr Row kOpRows[] = {
#include "generated/Op.inc"
};
constexpr Row kAddressingModelRows[] = {
#include "generated/AddressingModel.inc"
};
constexpr Row kBuiltInRows[] = {
#include "generated/BuiltIn.inc"
};
constexpr Row kCapabilityRows[] = {
#include "generated/Capability.inc"
};
constexpr Row kDecorationRows[] = {
#include "generated/Decoration.inc"
};
constexpr Row kExecutionModeRows[] = {
#include "generated/ExecutionMode.inc"
};
constexpr Row kExecutionModelRows[] = {
#include "generated/ExecutionModel.inc"
};
constexpr Row kLinkageTypeRows[] = {
#include "generated/LinkageType.inc"
};
constexpr Row kMemoryModelRows[] = {
#include "generated/MemoryModel.inc"
};
constexpr Row kStorageClassRows[] = {
#include "generated/StorageClass.inc"
};
constexpr Row kOpenClStdRows[] = {
#include "generated/OpenClStd.inc"
};

std::span<const Row> rows_of(Kind kind) {
  switch (kind) {
    case Kind::Op: return kOpRows;
    case Kind::AddressingModel: return kAddressingModelRows;
    case Kind::BuiltIn: return kBuiltInRows;
    case Kind::Capability: return kCapabilityRows;
    case Kind::Decoration: return kDecorationRows;
    case Kind::ExecutionMode: return kExecutionModeRows;
    case Kind::ExecutionModel: return kExecutionModelRows;
    case Kind::LinkageType: return kLinkageTypeRows;
    case Kind::MemoryModel: return kMemoryModelRows;
    case Kind::StorageClass: return kStorageClassRows;
    case Kind::OpenClStd: return kOpenClStdRows;
  }
  return {};
}

const Row* find_row(Kind kind, std::uint32_t number) {
  const auto rows = rows_of(kind);
  const auto row = std::ranges::find(rows, number, &Row::number);
  return row == rows.end() ? nullptr : &*row;
}

}  // namespace

bool is_known(Kind kind, std::uint32_t number) { return find_row(kind, number) != nullptr; }

std::string name_of(Kind kind, std::uint32_t number) {
  const Row* row = find_row(kind, number);
  return row != nullptr ? row->name : std::to_string(number);
}

std::optional<std::uint32_t> number_of(Kind kind, std::string_view name) {
  for (const Row& row : rows_of(kind)) {
    if (row.name == name) return row.number;
  }
  return std::nullopt;
}

}  // namespace teracl::compiler::spirv
