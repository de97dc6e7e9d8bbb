// The named operations of legal IR.

#include "compiler/r600/machine/selector.h"

namespace teracl::r600::machine {
namespace {

constexpr unsigned kDwordBytes = 4;
constexpr unsigned kLocalIdRegister = 0;
constexpr unsigned kGroupIdRegister = 1;
constexpr Domains kSharedDomains = kWindowDomains | kLocalDomain;

struct AtomicForms {
  RatOp global;
  RatOp global_returning;
  AluOp local;
  AluOp local_returning;
};

// In the order of AtomicOp. An exchange has only a returning form.
constexpr auto kAtomics = std::to_array<AtomicForms>({
    {RatOp::Add, RatOp::AddRtn, AluOp::LdsAdd, AluOp::LdsAddRet},
    {RatOp::Sub, RatOp::SubRtn, AluOp::LdsSub, AluOp::LdsSubRet},
    {RatOp::And, RatOp::AndRtn, AluOp::LdsAnd, AluOp::LdsAndRet},
    {RatOp::Or, RatOp::OrRtn, AluOp::LdsOr, AluOp::LdsOrRet},
    {RatOp::Xor, RatOp::XorRtn, AluOp::LdsXor, AluOp::LdsXorRet},
    {RatOp::MinInt, RatOp::MinIntRtn, AluOp::LdsMinInt, AluOp::LdsMinIntRet},
    {RatOp::MaxInt, RatOp::MaxIntRtn, AluOp::LdsMaxInt, AluOp::LdsMaxIntRet},
    {RatOp::MinUint, RatOp::MinUintRtn, AluOp::LdsMinUint, AluOp::LdsMinUintRet},
    {RatOp::MaxUint, RatOp::MaxUintRtn, AluOp::LdsMaxUint, AluOp::LdsMaxUintRet},
    {RatOp::XchgRtn, RatOp::XchgRtn, AluOp::LdsXchgRet, AluOp::LdsXchgRet},
});
static_assert(kAtomics.size() == static_cast<std::size_t>(AtomicOp::Exchange) + 1);

class CallSelector {
 public:
  CallSelector(Selector& selector, const llvm::CallInst& call) : selector_(selector), call_(call) {}

  Words select(LegalOp op) {
    switch (op) {
      case LegalOp::LocalId: return {selector_.input(kLocalIdRegister, constant(0))};
      case LegalOp::GroupId: return {selector_.input(kGroupIdRegister, constant(0))};
      case LegalOp::Argument: return {Operand::argument(constant(0))};
      case LegalOp::BufferWord: return {Operand::argument(constant(1), constant(0))};
      case LegalOp::MulHiU: return alu(AluOp::MulhiUint);
      case LegalOp::MulHiS: return alu(AluOp::MulhiInt);
      // Mesa emits neither MUL_UINT24 nor a RAT's SUB without a result, so forms that it does emit stand for them.
      case LegalOp::MulU24: return {selector_.alu(AluOp::MuladdUint24, {word(0), word(1), Operand::immediate(0)})};
      case LegalOp::MulAddU24: return alu(AluOp::MuladdUint24);
      case LegalOp::MulAddS24: return alu(AluOp::MuladdInt24);
      case LegalOp::Carry: return alu(AluOp::AddcUint);
      case LegalOp::Borrow: return alu(AluOp::SubbUint);
      case LegalOp::ExtractU: return alu(AluOp::BfeUint);
      case LegalOp::ExtractS: return alu(AluOp::BfeInt);
      case LegalOp::BitSelect: return alu(AluOp::BfiInt);
      case LegalOp::FirstBitHigh: return alu(AluOp::FfbhUint);
      case LegalOp::FirstBitLow: return alu(AluOp::FfblInt);
      case LegalOp::Recip: return alu(AluOp::RecipIeee);
      case LegalOp::RecipSqrt: return alu(AluOp::RecipsqrtIeee);
      case LegalOp::Sqrt: return alu(AluOp::SqrtIeee);
      case LegalOp::Exp2: return alu(AluOp::ExpIeee);
      case LegalOp::Log2: return alu(AluOp::LogIeee);
      case LegalOp::Sin: return alu(AluOp::Sin);
      case LegalOp::Cos: return alu(AluOp::Cos);
      case LegalOp::Fract: return alu(AluOp::Fract);
      case LegalOp::MakeDouble: return {word(0), word(1)};
      case LegalOp::DoubleLow: return {word(0)};
      case LegalOp::DoubleHigh: return {selector_.words(call_.getArgOperand(0))[1]};

      case LegalOp::Fetch8: return fetch(1);
      case LegalOp::Fetch16: return fetch(2);
      case LegalOp::Fetch32: return fetch(4);
      case LegalOp::Fetch64: return fetch(8);
      case LegalOp::Fetch128: return fetch(16);
      case LegalOp::Sample: return sample();
      case LegalOp::Store8:
      case LegalOp::Store16: break;
      case LegalOp::Store32:
      case LegalOp::Store64:
      case LegalOp::Store128:
        return store(plain_store(selector_.chip().family), word(1), selector_.words(call_.getArgOperand(2)));
      case LegalOp::StoreMasked: return store(RatOp::Mskor, word(1), {word(2), Operand{}, Operand{}, word(3)});
      case LegalOp::Atomic: {
        const AtomicForms& forms = kAtomics.at(constant(1));
        if (call_.use_empty() && forms.global == RatOp::Sub) {
          return store(RatOp::Add, word(2), {selector_.alu(AluOp::SubInt, {Operand::immediate(0), word(3)})});
        }
        return store(call_.use_empty() ? forms.global : forms.global_returning, word(2), {word(3)});
      }
      case LegalOp::CompareExchange: return compare_exchange();
      case LegalOp::WaitForStores: return selector_.emit({.action = WaitForStores{}, .writes = kSharedDomains}, 0);

      case LegalOp::LocalRead8: return local(AluOp::LdsUbyteReadRet, 0, false);
      case LegalOp::LocalRead16: return local(AluOp::LdsUshortReadRet, 0, false);
      case LegalOp::LocalRead32: return local(AluOp::LdsReadRet, 0, false);
      case LegalOp::LocalWrite8: return local(AluOp::LdsByteWrite, 0, true);
      case LegalOp::LocalWrite16: return local(AluOp::LdsShortWrite, 0, true);
      case LegalOp::LocalWrite32: return local(AluOp::LdsWrite, 0, true);
      case LegalOp::LocalWrite64: return local(AluOp::LdsWriteRel, 0, true);
      case LegalOp::LocalAtomic: {
        const AtomicForms& forms = kAtomics.at(constant(0));
        return local(call_.use_empty() ? forms.local : forms.local_returning, 1, true);
      }
      case LegalOp::LocalCompareExchange: return local(AluOp::LdsCmpXchgRet, 0, true);
      case LegalOp::Barrier:
        return selector_.emit({.action = Alu{.op = AluOp::GroupBarrier}, .writes = kSharedDomains}, 0);
      case LegalOp::FrameRead: return selector_.emit({.sources = {Operand{}, word(0)}, .reads = kFrameDomain}, 1);
      case LegalOp::FrameWrite: return selector_.emit({.sources = {word(1), word(0)}, .writes = kFrameDomain}, 0);
      case LegalOp::SpillBase:
        selector_.shader().spill_index = selector_.alu(AluOp::LshrInt, {word(0), Operand::immediate(2)}).value;
        return {};
    }
    refuse(call_);
  }

 private:
  [[nodiscard]] std::uint32_t constant(unsigned index) const { return constant_operand(call_, index); }
  [[nodiscard]] Operand word(unsigned index) const { return selector_.word(call_.getArgOperand(index)); }
  [[nodiscard]] abi::Window window() const { return window_of(call_); }

  [[nodiscard]] std::vector<Operand> operands(AluOp op, unsigned first) const {
    std::vector<Operand> sources;
    for (unsigned index = first; index < first + info(op).sources; ++index) {
      sources.push_back(info(op).has(kFloatSources) ? selector_.float_word(call_.getArgOperand(index), op)
                                                    : word(index));
    }
    return sources;
  }

  Words alu(AluOp op) { return {selector_.alu(op, operands(op, 0))}; }

  Words fetch(unsigned bytes) {
    const bool coherent = constant(1) != 0;
    const unsigned resource = coherent ? abi::uncached_resource(window()) : abi::cached_resource(window());
    Instruction load = make_load(resource, bytes, word(2), constant(3), domain_of(window()), coherent);
    std::get<Load>(load.action).is_lookup = is_lookup(call_);
    return selector_.emit(std::move(load), word_count(*call_.getType()));
  }

  Words sample() {
    Fetch fetch{.op = FetchOp::SampleL, .resource = static_cast<std::uint8_t>(abi::kFirstTexture + constant(0))};
    fetch.texture.sampler = constant(1);
    for (unsigned axis = 0; axis < kChannels; ++axis) {
      fetch.texture.normalized[axis] = axis == 3 || ((constant(2) >> axis) & 1) != 0;
    }
    return selector_.emit(
        {.action = Load{.fetch = fetch}, .sources = {word(3), word(4), word(5), Operand::immediate(0)}}, kChannels);
  }

  // The old value of a returning operation goes to the element of the return buffer that the data's y names.
  Words store(RatOp op, Operand index, Words data) {
    if (!info(op).returns()) {
      Instruction plain = make_store(op, window(), index, data, domain_of(window()));
      std::get<Store>(plain.action).is_unread = is_unread(call_);
      return selector_.emit(std::move(plain), 0);
    }
    data[1] = selector_.return_slot();
    selector_.emit(make_store(op, window(), index, data, domain_of(window()) | kReturnDomain), 0);
    return selector_.emit(make_load(abi::kReturnResource, kDwordBytes, data[1], 0, kReturnDomain, true), 1);
  }

  Words compare_exchange() {
    Words data{word(3)};
    data[selector_.chip().family == Family::Cayman ? 2 : 3] = word(2);
    return store(call_.use_empty() ? RatOp::CmpxchgInt : RatOp::CmpxchgIntRtn, word(1), data);
  }

  Words local(AluOp op, unsigned first_operand, bool writes) {
    Instruction instruction = make_alu(op, kNoVariable, operands(op, first_operand));
    (writes ? instruction.writes : instruction.reads) = kLocalDomain;
    return selector_.emit(std::move(instruction), info(op).has(kFillsQueueA) ? 1 : 0);
  }

  Selector& selector_;
  const llvm::CallInst& call_;
};

}  // namespace

Words select_legal_op(Selector& selector, const llvm::CallInst& call, LegalOp op) {
  return CallSelector(selector, call).select(op);
}

}  // namespace teracl::r600::machine
