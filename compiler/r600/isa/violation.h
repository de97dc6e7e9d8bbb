#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace teracl::r600 {

// What machine code must obey. The hardware checks none of it: it computes rubbish or hangs.
enum class Rule : std::uint8_t {
  Encoding,   // a field out of range, or a clause outside the code
  Opcode,     // unknown, or not on this chip
  SlotClass,  // the wrong slot, or a multi-slot operation that is incomplete
  Modifier,   // a modifier that the instruction cannot have
  ReadPorts,  // GPR ports and bank swizzles
  ConstantPorts,
  Literals,
  Kcache,  // a constant that the clause does not lock
  WriteConflict,
  Predicate,
  Forwarding,   // PV or PS without a producer
  ClauseLocal,  // a temporary or the address register, read before this clause set it
  ClauseSize,
  FetchDependency,
  Lds,  // LDS instructions and their queues
  Barrier,
  GprCount,
  ControlFlow,  // targets, nesting and stack balance
  StackSize,    // less than the deepest nesting plus the spare elements that any source asks for
  ProgramEnd,
  PushErratum,
  // Cautious rules: the hardware may allow more, and LLVM's or Mesa's own code breaks some of them.
  StackReserve,      // less than Mesa reserves
  CautiousPush,      // ALU_PUSH_BEFORE where only one of Mesa and LLVM avoids it
  CautiousLds,       // LDS work outside slot x, beside slot t or other LDS work, or with a deep queue
  CautiousBarrier,   // GROUP_BARRIER shares its group
  CautiousEnd,       // the end-of-program bit on LOOP_END or POP
  CautiousFlags,     // BARRIER clear or WHOLE_QUAD_MODE set, whose effects the virtual card does not model
  CautiousModifier,  // a float modifier on an integer instruction
};

// Such as "read-ports".
[[nodiscard]] std::string_view name(Rule rule);

struct Violation {
  Rule rule;
  std::string message;  // names the instruction, and ends with the rule's name in brackets
};

// Words that cannot be decoded, or a program that cannot be encoded.
class InvalidCode : public std::runtime_error {
 public:
  explicit InvalidCode(const Violation& violation) : std::runtime_error(violation.message), rule_(violation.rule) {}
  [[nodiscard]] Rule rule() const { return rule_; }

 private:
  Rule rule_;
};

[[nodiscard]] Violation violation(Rule rule, std::string_view where, std::string_view what);

}  // namespace teracl::r600
