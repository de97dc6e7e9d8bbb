#include "compiler/passes/divergence.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

namespace teracl::compiler {
namespace {

bool insert_sorted(llvm::SmallVectorImpl<unsigned>& set, unsigned element) {
  auto* position = std::ranges::lower_bound(set, element);
  if (position != set.end() && *position == element) return false;
  set.insert(position, element);
  return true;
}

}  // namespace

Divergence::Divergence(const BlockOrder& order, llvm::ArrayRef<Shape> arguments, unsigned width)
    : order_(order), width_(width), routes_(order.entries().size()), carried_(order.entries().size()) {
  for (const llvm::Argument& argument : order.entries().front().block->getParent()->args()) {
    shapes_[&argument] = arguments[argument.getArgNo()];
  }
  // Facts start hopeful and only weaken. They flow forward within a sweep, so only loops call for another.
  do {
    changed_ = false;
    sweep();
  } while (changed_);
}

Shape Divergence::shape_of(const llvm::Value* value) const {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return constant_shape(*constant);
  return shapes_.lookup(value);
}

void Divergence::sweep() {
  waiting_ = carried_;
  for (unsigned index = 0; index < routes_.size(); ++index) {
    Route& route = routes_[index];
    route.has_all_lanes = waiting_[index].empty();
    route.skip_to.reset();
    if (route.deferred && !route.has_all_lanes && !order_.entries()[index].reconverges) {
      route.skip_to = move_to_earliest(waiting_[index]);
    }
    update_shapes(index);
    leave(index);
  }
}

void Divergence::update_shapes(unsigned index) {
  const auto lookup = [this](const llvm::Value* value) { return shape_of(value); };
  for (const llvm::Instruction& instruction : *order_.entries()[index].block) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
    const Shape shape = phi != nullptr ? phi_shape(*phi, index) : result_shape(instruction, width_, lookup);
    const auto [known, is_new] = shapes_.try_emplace(&instruction, shape);
    const Shape weakened = either(known->second, shape);
    changed_ |= is_new ? phi != nullptr : weakened != known->second;
    known->second = weakened;
  }
}

Shape Divergence::phi_shape(const llvm::PHINode& phi, unsigned index) const {
  if (routes_[index].deferred) return kVarying;
  std::optional<Shape> shape;
  for (const llvm::Value* incoming : phi.incoming_values()) {
    const bool not_reached_yet = llvm::isa<llvm::Instruction>(incoming) && !shapes_.contains(incoming);
    if (not_reached_yet) continue;
    shape = shape ? either(*shape, shape_of(incoming)) : shape_of(incoming);
  }
  return shape.value_or(kVarying);
}

void Divergence::leave(unsigned index) {
  const llvm::BasicBlock* block = order_.entries()[index].block;
  Route& route = routes_[index];
  route.next.clear();

  const llvm::Instruction* terminator = block->getTerminator();
  if (terminator->getNumSuccessors() == 0 || !shape_of(terminator).uniform()) {
    Waiting waiting = waiting_[index];
    for (const llvm::BasicBlock* successor : llvm::successors(block)) {
      insert_sorted(waiting, order_.index_of(successor));
      defer(order_.index_of(successor));
    }
    if (!waiting.empty()) route.next.push_back(move_to_earliest(std::move(waiting)));
    return;
  }
  for (const llvm::BasicBlock* successor : llvm::successors(block)) {
    const unsigned target = order_.index_of(successor);
    if (target > index) {
      Waiting waiting = waiting_[index];
      insert_sorted(waiting, target);
      route.next.push_back(move_to_earliest(std::move(waiting)));
      continue;
    }
    for (const unsigned exit : waiting_[index]) {
      if (!std::ranges::binary_search(waiting_[target], exit)) changed_ |= insert_sorted(carried_[target], exit);
    }
    route.next.push_back(target);
  }
}

unsigned Divergence::move_to_earliest(Waiting waiting) {
  const unsigned earliest = waiting.front();
  for (const unsigned later : llvm::drop_begin(waiting)) {
    insert_sorted(waiting_[earliest], later);
    defer(later);
  }
  return earliest;
}

// A sweep defers only blocks that it has yet to visit.
void Divergence::defer(unsigned index) { routes_[index].deferred = true; }

}  // namespace teracl::compiler
