#include "compiler/spirv/block_order.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <unordered_set>

namespace teracl::compiler::spirv {
namespace {

using Block = std::span<const Instruction>;

// `wide` holds the 64-bit integer types and values: a switch on one has literals of two words.
std::vector<Id> successors(Block block, const std::unordered_set<Id>& wide) {
  std::vector<Id> labels;
  for (const Instruction& in : block) {
    if (in.op == spv::OpBranch) labels = {in[0]};
    if (in.op == spv::OpBranchConditional) labels = {in[1], in[2]};
    if (in.op != spv::OpSwitch) continue;
    const std::size_t step = wide.contains(in[0]) ? 3 : 2;
    for (std::size_t i = 1; i < in.size(); i += step) labels.push_back(in[i]);
  }
  return labels;
}

// `body` starts with an OpLabel.
void order_body(std::span<Instruction> body, const std::unordered_set<Id>& wide) {
  std::vector<Block> blocks;
  std::unordered_map<Id, std::size_t> index_of;
  for (auto start = body.begin(); start != body.end();) {
    const auto end = std::ranges::find(start + 1, body.end(), spv::OpLabel, &Instruction::op);
    index_of[start->result] = blocks.size();
    blocks.emplace_back(start, end);
    start = end;
  }

  std::vector<Instruction> ordered;
  ordered.reserve(body.size());
  std::vector<bool> reached(blocks.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  reached[0] = true;
  ready.push(0);
  while (!ready.empty()) {
    const Block block = blocks[ready.top()];
    ready.pop();
    ordered.insert(ordered.end(), block.begin(), block.end());
    for (const Id label : successors(block, wide)) {
      const auto next = index_of.find(label);
      if (next == index_of.end() || reached[next->second]) continue;
      reached[next->second] = true;
      ready.push(next->second);
    }
  }
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (!reached[i]) ordered.insert(ordered.end(), blocks[i].begin(), blocks[i].end());
  }
  std::ranges::copy(ordered, body.begin());
}

}  // namespace

void order_blocks(std::vector<Instruction>& instructions) {
  std::unordered_set<Id> wide;
  if (std::ranges::find(instructions, spv::OpSwitch, &Instruction::op) != instructions.end()) {
    for (const Instruction& in : instructions) {
      if ((in.op == spv::OpTypeInt && in[0] > 32) || wide.contains(in.type)) wide.insert(in.result);
    }
  }
  for (auto next = instructions.begin(); next != instructions.end();) {
    const auto start = std::ranges::find(next, instructions.end(), spv::OpFunction, &Instruction::op);
    next = std::ranges::find(start, instructions.end(), spv::OpFunctionEnd, &Instruction::op);
    const auto body = std::ranges::find(start, next, spv::OpLabel, &Instruction::op);
    if (body != next) order_body({body, next}, wide);
  }
}

}  // namespace teracl::compiler::spirv
