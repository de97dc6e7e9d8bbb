#include "kmd_shim/virtual/shader/shader_core.h"

#include <algorithm>
#include <cfenv>
#include <list>
#include <numeric>
#include <thread>

#include "compiler/r600/isa/encoding.h"
#include "compiler/r600/isa/validate.h"
#include "kmd_shim/virtual/shader/features.h"
#include "kmd_shim/virtual/shader/group_runner.h"

namespace teracl::vgpu {
namespace {

constexpr std::size_t kCachedKernels = 64;
// The calling thread works alone until it has done this many ALU groups and CF instructions: about a millisecond.
constexpr std::uint64_t kStepsBeforeThreads = 20'000;

// The caller's rounding mode, flags and traps must neither affect the card nor be affected by it.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

// A cautious rule of the validator has the name of its Caution.
bool is_waived(r600::Rule rule, const CoreOptions& options) {
  const auto* caution = std::ranges::find(kCautionNames, name(rule));
  return caution != kCautionNames.end() && options.waived[caution - kCautionNames.begin()];
}

// Hands out a dispatch's groups in a seeded order, to as many threads as pay.
class Scheduler {
 public:
  Scheduler(const Launch& launch, std::uint64_t groups) : launch_(launch), groups_(groups) {
    if (groups == 0) return;
    // Small steps keep the host's caches useful, and still break any reliance on the order.
    step_ = scramble(launch.options.seed) % 16 + 2;
    while (std::gcd(step_, groups) != 1) ++step_;
    first_ = scramble(launch.options.seed + 1) % groups;
  }

  std::list<GroupRunner> run() {
    std::list<GroupRunner> runners;
    GroupRunner& own = runners.emplace_back(launch_, 0);
    work(own, kStepsBeforeThreads);
    if (next_ < groups_ && !failed_) {
      const unsigned wanted =
          launch_.options.threads != 0 ? launch_.options.threads : std::thread::hardware_concurrency();
      const auto count = std::min<std::uint64_t>({wanted, GroupRunner::most_runners(launch_), groups_ - next_});
      std::vector<std::jthread> threads;
      for (unsigned number = 1; number < count; ++number) {
        threads.emplace_back([this, &runner = runners.emplace_back(launch_, number)] { work(runner, UINT64_MAX); });
      }
      work(own, UINT64_MAX);
    }
    if (failure_) std::rethrow_exception(failure_);
    return runners;
  }

 private:
  void work(GroupRunner& runner, std::uint64_t most_steps) {
    const DispatchCounts& counts = runner.simd().tally.counts;
    try {
      while (!failed_ && counts.alu_groups + counts.cf_instructions < most_steps) {
        const std::uint64_t turn = next_++;
        if (turn >= groups_) return;
        runner.run((first_ + turn * step_) % groups_, failed_);
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  const Launch& launch_;
  std::uint64_t groups_;
  std::uint64_t first_ = 0;
  std::uint64_t step_ = 1;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

struct CachedKernel {
  std::vector<std::uint32_t> words;
  std::uint32_t program_resources;
  Kernel kernel;
  std::vector<bool> recorded;  // CF instructions whose features are known and do not depend on descriptors
};

}  // namespace

struct ShaderCore::State {
  State(const r600::Chip& chip, CoreOptions options) : chip(chip), options(std::move(options)), memory(this->options) {}

  CachedKernel& find_kernel(const Launch& launch) {
    const Window window = launch.window(std::uint64_t{launch.dispatch.program_start} << 8, "the program");
    std::span<const std::byte> bytes = window.buffer->mapping().bytes.subspan(window.start);
    std::vector<std::byte> stale;
    if (window.buffer->has_history()) {
      stale.resize(bytes.size());
      window.buffer->read(window.start, stale, memory.cached(ReadCache::Constant));
      bytes = stale;
    }
    const std::span code(reinterpret_cast<const std::uint32_t*>(bytes.data()), bytes.size() / 4);

    if (!options.corrupt.empty()) kernels.clear();  // what is corrupted depends on the descriptors too
    const auto found = std::ranges::find_if(kernels, [&](const CachedKernel& cached) {
      return cached.program_resources == launch.dispatch.program_resources && cached.words.size() <= code.size() &&
             std::equal(cached.words.begin(), cached.words.end(), code.begin());
    });
    if (found != kernels.end()) {
      kernels.splice(kernels.begin(), kernels, found);
    } else {
      kernels.push_front(load_kernel(code, launch));
      if (kernels.size() > kCachedKernels) kernels.pop_back();
    }
    return kernels.front();
  }

  [[nodiscard]] CachedKernel load_kernel(std::span<const std::uint32_t> code, const Launch& launch) const {
    std::size_t used = 0;
    r600::Program program;
    try {
      program = r600::decode(code, chip.family, &used);
    } catch (const r600::InvalidCode& error) {
      throw ShaderFault(error.what());
    }
    for (const r600::Violation& violation : validate(program, chip, {launch.shape.gprs, launch.stack_size})) {
      if (!is_waived(violation.rule, options)) throw ShaderFault(violation.message);
    }
    const std::size_t steps = program.cf.size();
    return {{code.begin(), code.begin() + used},
            launch.dispatch.program_resources,
            options.corrupt.empty()
                ? translate(std::move(program), chip.family, [](const r600::AluInstruction&) { return false; })
                : translate_corrupted(std::move(program), chip.family, launch.dispatch, options.corrupt),
            std::vector<bool>(steps)};
  }

  void record_features(CachedKernel& cached, const std::list<GroupRunner>& runners, const Dispatch& dispatch) {
    for (std::size_t i = 0; i < cached.recorded.size(); ++i) {
      const auto executed = [&](const GroupRunner& runner) { return runner.simd().executed[i]; };
      if (cached.recorded[i] || std::ranges::none_of(runners, executed)) continue;
      const r600::CfInstruction& cf = cached.kernel.program.cf[i];
      add_features(cf, dispatch, features);
      cached.recorded[i] = cf.fetches.empty() && info(cf.op).kind != r600::CfKind::Rat;
    }
  }

  const r600::Chip& chip;
  CoreOptions options;
  Memory memory;
  std::list<CachedKernel> kernels;  // the most recently used first
  std::set<std::string> features;
  std::vector<std::byte> lds_leftovers;
};

ShaderCore::ShaderCore(const r600::Chip& chip, CoreOptions options)
    : state_(std::make_unique<State>(chip, std::move(options))) {}

ShaderCore::~ShaderCore() = default;

DispatchCounts ShaderCore::run(const Dispatch& dispatch) {
  const DefaultFloatEnvironment environment;
  if (state_->options.holds(Caution::GroupCount) && std::ranges::max(dispatch.groups) > UINT16_MAX)
    fault("a dispatch has at most 65535 groups on an axis [group-count]");
  const std::uint64_t groups = std::uint64_t{dispatch.groups[0]} * dispatch.groups[1] * dispatch.groups[2];
  state_->memory.begin_dispatch();
  Launch launch(state_->chip, state_->options, dispatch, state_->memory);
  CachedKernel& cached = state_->find_kernel(launch);
  launch.bind(cached.kernel);
  launch.lds_leftovers = state_->lds_leftovers;

  const std::list<GroupRunner> runners = Scheduler(launch, groups).run();
  state_->record_features(cached, runners, dispatch);
  // Only groups that each take a whole LDS are sure to reach every SIMD, and so to replace what the last client left.
  if (launch.shape.lds_bytes == state_->chip.lds_bytes && groups >= state_->chip.simds) {
    state_->lds_leftovers = runners.front().simd().lds;
  }
  Tally tally;
  for (const GroupRunner& runner : runners) tally += runner.simd().tally;
  return estimate(state_->chip, tally, launch.shape, groups);
}

void ShaderCore::wait_until_idle() { state_->memory.wait_until_idle(); }
void ShaderCore::flush_stores() { state_->memory.flush_stores(); }
void ShaderCore::invalidate(ReadCache cache) { state_->memory.invalidate(cache); }
void ShaderCore::end_dispatches() { state_->memory.end_dispatches(); }
void ShaderCore::end_submission() {
  state_->memory.end_submission();
  state_->lds_leftovers.clear();
}

void ShaderCore::read_memory(const MappedBuffer& buffer, std::size_t offset, std::span<std::byte> into) {
  state_->memory.read(buffer, offset, into);
}

void ShaderCore::write_memory(const MappedBuffer& buffer, std::size_t offset, std::span<const std::byte> from) {
  state_->memory.write(buffer, offset, from);
}

const std::set<std::string>& ShaderCore::features_used() const { return state_->features; }

}  // namespace teracl::vgpu
