#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "compiler/r600/isa/rules.h"
#include "compiler/r600/machine/passes.h"
#include "compiler/r600/machine/slots.h"

namespace teracl::r600::machine {
namespace {

constexpr ChannelMask kLowWordChannels = 0b0101;
constexpr ChannelMask kHighWordChannels = 0b1010;
constexpr unsigned kConstantPorts = 2;

// A variable that lives for more instructions than this is copied for a store, not pinned. Scalar stores all want
// channel x, which would otherwise run out long before the others.
constexpr unsigned kLongestPinnedLife = 96;
constexpr unsigned kLongLivedPins = 4;  // the exceptions, among variables that no loop defines

constexpr ChannelMask only(unsigned channel) { return 1U << channel; }

class Constrainer {
 public:
  Constrainer(Shader& shader, Family family) : shader_(shader), family_(family) {}

  void run() {
    definitions_ = definition_counts(shader_);
    rewrite(&Constrainer::constrain_results);
    definitions_ = definition_counts(shader_);
    find_short_lives();
    rewrite(&Constrainer::constrain_sources);
    spread_carried_variables();
  }

 private:
  VariableInfo& facts(Variable variable) { return shader_.variables[variable]; }

  // `rule` may add to output_ what must come before the instruction, and to following_ what must come after.
  void rewrite(void (Constrainer::*rule)(Instruction&)) {
    for (Block& block : shader_.blocks) {
      constant_data_.clear();
      for (Instruction& instruction : block.instructions) {
        (this->*rule)(instruction);
        output_.push_back(std::move(instruction));
        std::ranges::move(following_, std::back_inserter(output_));
        following_.clear();
      }
      block.instructions = std::exchange(output_, {});
    }
  }

  void replace_result(Variable& result) {
    const Variable fresh = shader_.add_variable();
    following_.push_back(make_copy(result, Operand::variable(fresh)));
    result = fresh;
  }

  void constrain_results(Instruction& instruction) {
    if (info(instruction.op()).has(kFillsQueueA)) return split_pop(instruction);
    if (instruction.uses_frame()) return split_index(instruction);
    const unsigned lanes =
        instruction.is<Load>() ? live_components(instruction) : lane_count(instruction.op(), family_);
    if (lanes == 1) return;

    const unsigned base = lanes == 2 ? choose_half(instruction) : 0;
    const Variable tuple = instruction.is<Load>() ? shader_.add_variable() : kNoVariable;
    const bool always_writes = info(instruction.op()).encoding == AluEncoding::Op3;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Variable& result = instruction.results[lane];
      if (result == kNoVariable && always_writes) result = shader_.add_variable();
      if (result == kNoVariable) continue;
      const bool is_taken = tuple != kNoVariable && facts(result).tuple != kNoVariable;
      if (is_taken || (facts(result).channels & only(base + lane)) == 0) replace_result(result);
      facts(result).channels = only(base + lane);
      if (tuple != kNoVariable) facts(result).tuple = tuple;
    }
  }

  // 1 if a load has a single result, which can go anywhere; otherwise how many channels its results span: 2 or 4.
  static unsigned live_components(const Instruction& load) {
    if (std::ranges::count(load.results, kNoVariable) >= kChannels - 1) return 1;
    return load.results[2] == kNoVariable && load.results[3] == kNoVariable ? 2 : kChannels;
  }

  // Pairs take xy and zw in turn, so that two of them can share a group.
  unsigned choose_half(const Instruction& instruction) {
    if (instruction.op() == AluOp::Mbcnt32loAccumPrevInt) return 0;
    const Variable first = instruction.results[0];
    if (first != kNoVariable && facts(first).is_pinned()) return facts(first).channel() & 2;
    return next_half_ ^= 2;
  }

  // The pop must be free to follow in the very next group, so nothing may still be reading its result.
  void split_pop(Instruction& instruction) {
    Variable result = std::exchange(instruction.results[0], kNoVariable);
    if (result != kNoVariable && definitions_[result] > 1) replace_result(result);
    following_.insert(following_.begin(), make_copy(result, Operand::special(Special::PopQueueA)));
  }

  // The access must be free to follow in the very next group, so the MOVA_INT waits for all that it does.
  void split_index(Instruction& access) {
    Operand& index = access.sources[1];
    if (index.kind == Operand::Kind::Immediate) return;
    Variable& result = access.results[0];
    if (result != kNoVariable && definitions_[result] > 1) replace_result(result);
    output_.push_back({.action = Alu{.op = AluOp::MovaInt},
                       .sources = {std::exchange(index, Operand{}), access.sources[0]},
                       .reads = access.reads,
                       .writes = access.writes});
  }

  void find_short_lives() {
    born_.assign(shader_.variables.size(), 0);
    is_short_lived_.assign(shader_.variables.size(), false);
    is_set_once_.assign(shader_.variables.size(), false);
    const std::vector<unsigned> depths = loop_depths(shader_);
    unsigned now = 0;
    for (unsigned index = 0; index < shader_.blocks.size(); ++index) {
      const Block& block = shader_.blocks[index];
      for (const Instruction& instruction : block.instructions) {
        ++now;
        instruction.for_each_read([&](Variable source) {
          if (now - born_[source] > kLongestPinnedLife) is_short_lived_[source] = false;
        });
        instruction.for_each_result([&](Variable result) {
          born_[result] = now;
          is_short_lived_[result] = definitions_[result] == 1;
          is_set_once_[result] = definitions_[result] == 1 && depths[index] == 0;
        });
      }
      if (block.exit == Exit::Loop || block.exit == Exit::EndLoop) now += kLongestPinnedLife;
    }
  }

  Operand copy_of(const Operand& source, ChannelMask channels) {
    const Variable fresh = shader_.add_variable({.channels = channels});
    output_.push_back(make_copy(fresh, source.unmodified()));
    return Operand::variable(fresh);
  }

  // Makes the sources that equal `old` read a copy of it, under the modifiers that they have.
  void read_copy(std::span<Operand> sources, Operand old, ChannelMask channels) {
    const Operand copy = copy_of(old, channels);
    for (Operand& source : sources) {
      if (source.unmodified() != old.unmodified()) continue;
      source.kind = copy.kind;
      source.value = copy.value;
    }
  }

  void constrain_sources(Instruction& instruction) {
    const std::span<Operand> sources = instruction.sources;
    if (instruction.is<Alu>()) {
      limit_constants(sources);
      if (info(instruction.op()).has(kDouble)) separate_words(instruction);
    } else if (instruction.is<Store>()) {
      gather_store_data(sources.first(kChannels));
      gather(sources.subspan(Store::kIndexSource));
    } else if (sources.size() == kChannels) {
      gather_swizzled(sources);
    } else if (instruction.is<Load>() && !sources[0].is_variable()) {
      sources[0] = copy_of(sources[0], kAllChannels);
    }
  }

  void limit_constants(std::span<Operand> sources) {
    std::vector<std::uint32_t> pairs;
    std::vector<std::uint32_t> literals;
    const auto fits = [](std::vector<std::uint32_t>& seen, std::uint32_t key, unsigned limit) {
      if (std::ranges::find(seen, key) != seen.end()) return true;
      if (seen.size() == limit) return false;
      seen.push_back(key);
      return true;
    };
    if (sources.size() <= kConstantPorts) return;
    for (const Operand& source : sources) {
      const bool is_literal = source_of(source, shader_).kind == Source::Kind::Literal;
      if ((is_literal && !fits(literals, source.value, kMaxGroupLiterals)) ||
          (source.kind == Operand::Kind::Argument && !fits(pairs, source.value / 2, kConstantPorts))) {
        read_copy(sources, source, kAllChannels);
      }
    }
  }

  // With high words in y or w and low words in x or z, the read ports always suffice. They do anyway for up to three.
  void separate_words(Instruction& instruction) {
    const unsigned arity = info(instruction.op()).sources;
    if (arity == 1) return;
    const std::span<Operand> sources = instruction.sources;
    const auto keep_in = [&](std::span<Operand> words, ChannelMask channels) {
      for (const Operand& word : words) {
        if (!word.is_variable()) continue;
        if ((facts(word.value).channels & channels) == 0) read_copy(words, word, channels);
        facts(word.value).channels &= channels;
      }
    };
    keep_in(sources.first(sources.size() - arity), kHighWordChannels);
    keep_in(sources.last(arity), kLowWordChannels);
  }

  // Consecutive stores of the same constants share their register.
  void gather_store_data(std::span<Operand> data) {
    if (std::ranges::any_of(data, &Operand::is_variable)) return gather(data);
    if (!std::ranges::equal(data, constant_data_)) {
      constant_data_.assign(data.begin(), data.end());
      gather(data);
      constant_registers_.assign(data.begin(), data.end());
    }
    std::ranges::copy(constant_registers_, data.begin());
  }

  [[nodiscard]] bool share_a_register(std::span<const Operand> sources) {
    const auto first = std::ranges::find_if(sources, &Operand::is_variable);
    return std::ranges::all_of(sources, [&](const Operand& source) {
      if (!source.is_variable() || source.value == first->value) return true;
      return facts(source.value).tuple != kNoVariable && facts(source.value).tuple == facts(first->value).tuple;
    });
  }

  // Whether the variable itself can go into a tuple, in that channel.
  bool claim(Variable variable, unsigned channel) {
    if (facts(variable).tuple != kNoVariable || (facts(variable).channels & only(channel)) == 0) return false;
    return is_short_lived_[variable] || (is_set_once_[variable] && long_lived_pins_++ < kLongLivedPins);
  }

  bool are_born_together(const Operand& first, const Operand& second) {
    const auto is_free = [&](const Operand& word) {
      return word.is_variable() && is_set_once_[word.value] && facts(word.value).tuple == kNoVariable;
    };
    return is_free(first) && is_free(second) && born_[first.value] == born_[second.value];
  }

  // Brings the defined sources into one register, each in the channel of its index.
  void gather(std::span<Operand> sources) {
    unsigned defined = 0;
    unsigned in_place = 0;
    for (unsigned channel = 0; channel < sources.size(); ++channel) {
      defined += sources[channel].kind != Operand::Kind::Undefined ? 1 : 0;
      in_place += sources[channel].is_variable() && facts(sources[channel].value).channels == only(channel) ? 1 : 0;
    }
    if (in_place == defined && share_a_register(sources)) return;

    // The words of a double, which a copy would only move to the same channels of another register.
    const bool are_twins = defined == 2 && in_place == 2 && are_born_together(sources[0], sources[1]);
    const Variable tuple = defined > 1 ? shader_.add_variable() : kNoVariable;
    for (unsigned channel = 0; channel < sources.size(); ++channel) {
      Operand& source = sources[channel];
      if (source.kind == Operand::Kind::Undefined) continue;
      if (!are_twins && (!source.is_variable() || !claim(source.value, channel)))
        source = copy_of(source, kAllChannels);
      facts(source.value).channels = only(channel);
      facts(source.value).tuple = tuple;
    }
  }

  // Texture fetches and exports select any channel of one register, or 0, or 1.0.
  void gather_swizzled(std::span<Operand> sources) {
    std::array<Operand, kChannels> wanted{};
    for (unsigned channel = 0; channel < kChannels; ++channel) {
      const Source source = source_of(sources[channel], shader_);
      if (!source.is(Special::Zero) && !source.is(Special::FloatOne)) wanted[channel] = sources[channel];
    }
    const bool are_in_registers = std::ranges::all_of(
        wanted, [](const Operand& source) { return source.is_variable() || source.kind == Operand::Kind::Undefined; });
    if (are_in_registers && share_a_register(wanted)) return;
    gather(wanted);
    for (unsigned channel = 0; channel < kChannels; ++channel) {
      if (wanted[channel].is_variable()) sources[channel] = wanted[channel];
    }
  }

  // A variable with several definitions keeps one channel for all of them. Those that a loop writes get different
  // channels, so that its groups can fill.
  void spread_carried_variables() {
    definitions_.resize(shader_.variables.size());
    std::array<unsigned, kChannels> overall{};
    for (const unsigned block : blocks_by_loop_depth(shader_)) {
      std::array<unsigned, kChannels> writes{};
      for (const Instruction& instruction : shader_.blocks[block].instructions) {
        instruction.for_each_result([&](Variable result) {
          if (definitions_[result] > 1 && facts(result).is_pinned()) ++writes[facts(result).channel()];
        });
      }
      for (const Instruction& instruction : shader_.blocks[block].instructions) {
        instruction.for_each_result([&](Variable result) {
          if (definitions_[result] <= 1 || facts(result).is_pinned()) return;
          const unsigned channel = std::ranges::min({0U, 1U, 2U, 3U}, {}, [&](unsigned candidate) {
            return std::tuple((facts(result).channels & only(candidate)) == 0, writes[candidate], overall[candidate]);
          });
          facts(result).channels = only(channel);
          ++writes[channel];
          ++overall[channel];
        });
      }
    }
  }

  Shader& shader_;
  Family family_;
  std::vector<unsigned> definitions_;
  std::vector<unsigned> born_;
  std::vector<bool> is_short_lived_;
  std::vector<bool> is_set_once_;
  unsigned long_lived_pins_ = 0;
  std::vector<Instruction> output_;
  std::vector<Instruction> following_;
  std::vector<Operand> constant_data_;
  std::vector<Operand> constant_registers_;
  unsigned next_half_ = 2;
};

}  // namespace

void constrain_operands(Shader& shader, Family family) { Constrainer(shader, family).run(); }

}  // namespace teracl::r600::machine
