#include "kmd_shim/virtual/command_processor.h"

#include <algorithm>
#include <array>

#include "kmd_shim/virtual/compute_state.h"
#include "kmd_shim/virtual/hazards.h"
#include "kmd_shim/virtual/refusal.h"
#include "kmd_shim/virtual/registers.h"
#include "kmd_shim/virtual/shader/descriptors.h"

namespace teracl::vgpu {
namespace {

constexpr std::uint32_t kNopOpcode = 0x10;
constexpr std::uint32_t kComputeModeBit = 2;
constexpr std::uint32_t kDwordsPerRelocation = 4;

// CP_COHER_CNTL.
constexpr std::uint32_t kColourDestinations = 0x0007BFC0;
constexpr std::uint32_t kDepthDestination = 1U << 14;
constexpr std::uint32_t kTextureAction = 1U << 23;
constexpr std::uint32_t kVertexAction = 1U << 24;
constexpr std::uint32_t kColourAction = 1U << 25;
constexpr std::uint32_t kShaderAction = 1U << 27;

struct Packet {
  std::uint32_t header;
  std::span<const std::uint32_t> body;

  [[nodiscard]] std::uint32_t opcode() const { return (header >> 8) & 0xFF; }
  [[nodiscard]] bool compute_mode() const { return header & kComputeModeBit; }
  // A 40-bit offset, from its low dword and the low byte of the next.
  [[nodiscard]] std::uint64_t offset_at(std::size_t low) const {
    return body[low] | std::uint64_t{body[low + 1] & 0xFF} << 32;
  }
};

class CommandProcessor {
 public:
  CommandProcessor(const r600::Chip& chip, const Settings& settings, const Stream& stream)
      : chip_(chip), settings_(settings), stream_(stream), state_(chip), hazards_(settings) {}

  Submission decode() &&;

 private:
  struct PacketInfo {
    std::string_view name;
    std::uint32_t opcode;
    std::size_t dwords;  // in the body; 0 if that varies
    void (CommandProcessor::*handler)(const Packet&);
  };
  static const std::array<PacketInfo, 16> kPackets;

  [[nodiscard]] bool is_cayman() const { return chip_.family == r600::Family::Cayman; }
  [[nodiscard]] Packet next_packet();
  [[nodiscard]] const Relocation& next_relocation();
  void decode_packet();
  void end_stream() const;

  // Records a feature's use. False if it is the one to corrupt.
  bool use(std::string_view kind, std::string_view name);
  void emit(step::Any next);
  void wait_for_shaders();
  void invalidate(ReadCache cache, std::string_view action);

  [[nodiscard]] std::uint32_t first_address(const Packet& packet, std::uint32_t begin, std::uint32_t end,
                                            std::uint32_t multiple = 1) const;
  void store(const Packet& packet, std::uint32_t address, StateWord word, bool intact = true);
  void set_registers(const Packet& packet, std::uint32_t address);
  void wait_until(std::uint32_t conditions);

  void ignore(const Packet&) {}
  void context_control(const Packet& packet);
  void dealloc_state(const Packet& packet);
  void dispatch_direct(const Packet& packet);
  void cp_dma(const Packet& packet);
  void pfp_sync_me(const Packet&) { hazards_.sync_prefetcher(); }
  void surface_sync(const Packet& packet);
  void event_write(const Packet& packet);
  void count_samples(const Packet& packet);
  void event_write_eop(const Packet& packet);
  void set_config_reg(const Packet& packet) { set_registers(packet, first_address(packet, 0x8000, 0xAC00)); }
  void set_context_reg(const Packet& packet) {
    set_registers(packet, first_address(packet, kFirstContextRegister, 0x29000));
  }
  void set_ctl_const(const Packet& packet) { set_registers(packet, first_address(packet, 0x3CFF0, 0x3FF0C)); }
  void set_loop_const(const Packet& packet);
  void set_resource(const Packet& packet);
  void set_sampler(const Packet& packet);

  const r600::Chip& chip_;
  const Settings& settings_;
  const Stream& stream_;
  ComputeState state_;
  Hazards hazards_;
  Submission submission_;
  std::size_t cursor_ = 0;
  std::size_t position_ = 0;  // of the packet in hand
  std::string_view packet_name_;
  bool packet_intact_ = true;
  bool context_controlled_ = false;
  bool state_allocated_ = false;  // by a dispatch on Cayman
};

const std::array<CommandProcessor::PacketInfo, 16> CommandProcessor::kPackets{{
    {"NOP", kNopOpcode, 0, &CommandProcessor::ignore},
    // Mesa 26 sends it between setting compute's registers and dispatching, so it cannot be clearing them.
    {"CLEAR_STATE", 0x12, 1, &CommandProcessor::ignore},
    {"DEALLOC_STATE", 0x14, 1, &CommandProcessor::dealloc_state},
    {"DISPATCH_DIRECT", 0x15, 4, &CommandProcessor::dispatch_direct},
    {"CONTEXT_CONTROL", 0x28, 2, &CommandProcessor::context_control},
    {"CP_DMA", 0x41, 5, &CommandProcessor::cp_dma},
    {"PFP_SYNC_ME", 0x42, 1, &CommandProcessor::pfp_sync_me},
    {"SURFACE_SYNC", 0x43, 4, &CommandProcessor::surface_sync},
    {"EVENT_WRITE", 0x46, 0, &CommandProcessor::event_write},
    {"EVENT_WRITE_EOP", 0x47, 5, &CommandProcessor::event_write_eop},
    {"SET_CONFIG_REG", 0x68, 0, &CommandProcessor::set_config_reg},
    {"SET_CONTEXT_REG", 0x69, 0, &CommandProcessor::set_context_reg},
    {"SET_LOOP_CONST", 0x6C, 0, &CommandProcessor::set_loop_const},
    {"SET_RESOURCE", 0x6D, 0, &CommandProcessor::set_resource},
    {"SET_SAMPLER", 0x6E, 0, &CommandProcessor::set_sampler},
    {"SET_CTL_CONST", 0x6F, 0, &CommandProcessor::set_ctl_const},
}};

Submission CommandProcessor::decode() && {
  try {
    while (cursor_ < stream_.words.size()) decode_packet();
    position_ = cursor_;
    packet_name_ = "the end of the stream";
    end_stream();
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.error(), fmt::format("{} at dword {}: {}", packet_name_, position_, refusal.what()));
  }
  return std::move(submission_);
}

Packet CommandProcessor::next_packet() {
  const std::uint32_t header = stream_.words[cursor_++];
  if (header >> 30 != 3) refuse("unknown-packet", "{:#010x} is no header of type 2 or 3", header);
  const std::size_t dwords = ((header >> 16) & 0x3FFF) + 1;
  if (dwords > stream_.words.size() - cursor_) refuse("packet-length", "it runs past the end of the stream");
  const Packet packet{header, stream_.words.subspan(cursor_, dwords)};
  cursor_ += dwords;
  return packet;
}

const Relocation& CommandProcessor::next_relocation() {
  constexpr std::uint32_t kTypeAndOpcode = 0xC000FF00;
  if (cursor_ == stream_.words.size() || (stream_.words[cursor_] & kTypeAndOpcode) != (0xC0000000 | kNopOpcode << 8)) {
    refuse("relocation", "no NOP follows to name the buffer of an address");
  }
  const std::uint32_t dword = next_packet().body[0];
  if (dword % kDwordsPerRelocation != 0 || dword / kDwordsPerRelocation >= stream_.relocations.size()) {
    refuse("relocation", "none of the {} relocations starts at dword {}", stream_.relocations.size(), dword);
  }
  return stream_.relocations[dword / kDwordsPerRelocation];
}

void CommandProcessor::decode_packet() {
  position_ = cursor_;
  packet_name_ = "packet";
  if (stream_.words[cursor_] >> 30 == 2) {
    ++cursor_;
    return;
  }
  const Packet packet = next_packet();
  const auto info = std::ranges::find(kPackets, packet.opcode(), &PacketInfo::opcode);
  if (info == kPackets.end()) refuse("unknown-packet", "the card does not know opcode {:#04x}", packet.opcode());
  packet_name_ = info->name;
  if (info->dwords != 0 && packet.body.size() != info->dwords) {
    refuse("packet-length", "it has {} dwords after its header, not {}", packet.body.size(), info->dwords);
  }
  if (packet.header & 0xFF & ~kComputeModeBit) refuse("packet-field", "it is predicated, or sets reserved bits");
  packet_intact_ = use("packet", info->name);
  (this->*info->handler)(packet);
}

void CommandProcessor::end_stream() const {
  hazards_.end_stream();
  if (state_allocated_) refuse("dealloc-state", "the next client's colour flush would hang without DEALLOC_STATE");
}

bool CommandProcessor::use(std::string_view kind, std::string_view name) {
  if (settings_.coverage_file.empty() && settings_.core.corrupt.empty()) return true;
  return *submission_.features.insert(fmt::format("{}.{}", kind, name)).first != settings_.core.corrupt;
}

void CommandProcessor::emit(step::Any next) {
  if (packet_intact_) submission_.steps.push_back(std::move(next));
}

void CommandProcessor::wait_for_shaders() {
  hazards_.wait_for_shaders();
  emit(step::WaitForShaders{});
}

void CommandProcessor::invalidate(ReadCache cache, std::string_view action) {
  hazards_.invalidate(cache);
  if (use("sync", action)) emit(step::Invalidate{cache});
}

std::uint32_t CommandProcessor::first_address(const Packet& packet, std::uint32_t begin, std::uint32_t end,
                                              std::uint32_t multiple) const {
  const std::uint64_t count = packet.body.size() - 1;
  if (count == 0 || count % multiple != 0 || packet.body[0] % multiple != 0) {
    refuse("packet-length", "it must set whole entries of {} dwords", multiple);
  }
  if (begin + 4 * (packet.body[0] + count) > end) refuse("unknown-register", "it writes past {:#x}", end);
  if (!context_controlled_) refuse("context-control", "state is set before CONTEXT_CONTROL");
  return begin + 4 * packet.body[0];
}

void CommandProcessor::store(const Packet& packet, std::uint32_t address, StateWord word, bool intact) {
  // Config registers are shared. Whether the rest are too is unknown, so another value for graphics spoils compute's.
  if (address >= kFirstContextRegister && !packet.compute_mode()) return state_.forget_unless(address, word);
  if (!intact || !packet_intact_) {
    word.effective = word.relocation || word.effective == 0 ? word.effective + 1 : word.effective / 2;
  }
  state_.set(address, word);
}

void CommandProcessor::set_registers(const Packet& packet, std::uint32_t address) {
  for (const std::uint32_t value : packet.body.subspan(1)) {
    const RegisterInfo* info = find_register(chip_.family, address);
    if (!info) refuse("unknown-register", "the card does not know register {:#x} on {}", address, chip_.display_name);
    const bool intact = use(info->kind == RegisterInfo::Kind::Ignored ? "ignored" : "register", info->name);
    StateWord word{value, value};
    if (info->kind == RegisterInfo::Kind::Address || info->kind == RegisterInfo::Kind::Tiling) {
      const Relocation& relocation = next_relocation();
      if (info->kind == RegisterInfo::Kind::Address) {
        word = {value, value + static_cast<std::uint32_t>(relocation.address >> 8), &relocation};
      }
    }

    if (address == reg::kWaitUntil) {
      packet_intact_ &= intact;
      wait_until(value);
    } else if (address < kFirstContextRegister && hazards_.shaders_running()) {
      refuse("config-while-busy", "{} is written while a dispatch may be running", info->name);
    } else {
      store(packet, address, word, intact);
    }
    address += 4;
  }
}

void CommandProcessor::wait_until(std::uint32_t conditions) {
  constexpr std::uint32_t kCpDmaIdle = 1U << 8;
  constexpr std::uint32_t k3dIdle = 1U << 15;
  if (is_cayman()) refuse("wait-until", "Cayman waits with partial-flush events, not with WAIT_UNTIL");
  if (conditions & ~(kCpDmaIdle | k3dIdle))
    refuse("packet-field", "unknown conditions in WAIT_UNTIL {:#x}", conditions);
  if (conditions & kCpDmaIdle) hazards_.wait_for_copies();
  if (conditions & k3dIdle) wait_for_shaders();
}

void CommandProcessor::context_control(const Packet& packet) {
  if (packet.body[0] != 0x80000000 || packet.body[1] != 0x80000000) {
    refuse("packet-field", "the card neither loads nor shadows state");
  }
  context_controlled_ = true;
}

void CommandProcessor::dealloc_state(const Packet& packet) {
  if (!is_cayman()) refuse("unknown-packet", "{} lacks it", chip_.display_name);
  if (!packet.compute_mode()) refuse("compute-mode", "its header lacks the compute bit");
  if (hazards_.shaders_running()) refuse("shader-wait", "the dispatch whose state it frees may still be running");
  state_allocated_ = false;
}

void CommandProcessor::dispatch_direct(const Packet& packet) {
  if (!packet.compute_mode()) refuse("compute-mode", "its header lacks the compute bit");
  if (packet.body[3] != 1) refuse("packet-field", "the initiator is {:#x}, not 1", packet.body[3]);
  Footprint footprint;
  std::unique_ptr<Dispatch> dispatch = state_.describe_dispatch(footprint);
  std::ranges::copy(packet.body.first(3), dispatch->groups.begin());
  hazards_.dispatch(footprint);
  state_allocated_ = is_cayman();
  emit(step::Run{std::move(dispatch), position_});
}

void CommandProcessor::cp_dma(const Packet& packet) {
  constexpr std::uint32_t kSync = 1U << 31;
  constexpr std::uint32_t kSourceIsData = 2U << 29;
  constexpr std::uint32_t kMaxBytes = (1U << 21) - 8;
  const std::uint32_t mode = packet.body[1] & ~kSync & ~0xFFU;
  const std::uint32_t size = packet.body[4];
  if ((mode != 0 && mode != kSourceIsData) || size >> 21 != 0) {
    refuse("packet-field", "the card only copies and fills memory, without swapping");
  }
  if (size == 0 || size > kMaxBytes) refuse("copy-size", "it moves {} bytes, not 1 to {}", size, kMaxBytes);

  const bool fill = mode == kSourceIsData;
  const Region source = fill ? Region() : next_relocation().to_read(packet.offset_at(0), size);
  const Region destination = next_relocation().to_write(packet.offset_at(2), size);
  if (fill && (size % 4 != 0 || destination.offset % 4 != 0)) refuse("copy-size", "a fill must cover whole dwords");
  hazards_.copy(source, destination);
  if (packet.body[1] & kSync) hazards_.wait_for_copies();

  if (fill) {
    if (use("cp_dma", "fill")) emit(step::Fill{destination, packet.body[0] * std::uint64_t{0x100000001}});
    return;
  }
  const bool aligned = (source.offset | destination.offset | size) % 4 == 0;
  if (use("cp_dma", aligned ? "dwords" : "bytes")) emit(step::Copy{source, destination});
}

void CommandProcessor::surface_sync(const Packet& packet) {
  const std::uint32_t control = packet.body[0];
  if (packet.body[1] != 0xFFFFFFFF || packet.body[2] != 0) refuse("packet-field", "the card syncs only all of memory");
  if (state_allocated_ && (control & (kColourDestinations | kDepthDestination))) {
    refuse("dealloc-state", "after a dispatch, Cayman hangs on a CB or DB destination unless DEALLOC_STATE came first");
  }
  // Which RATs the shaders store through is not tracked, so only a sync of all twelve counts.
  if ((control & kColourAction) && (control & kColourDestinations) == kColourDestinations) {
    const bool intact = packet_intact_;
    packet_intact_ &= use("sync", "CB_ACTION");
    wait_for_shaders();
    hazards_.finish_colour_flush();
    emit(step::FlushStores{});
    packet_intact_ = intact;
  }
  if (control & kTextureAction) invalidate(ReadCache::Texture, "TC_ACTION");
  if (control & kVertexAction) invalidate(ReadCache::Vertex, "VC_ACTION");
  if (control & kShaderAction) invalidate(ReadCache::Constant, "SH_ACTION");
}

void CommandProcessor::event_write(const Packet& packet) {
  const auto is = [&](std::uint32_t event, std::string_view name) {
    if (packet.body[0] == event) packet_intact_ &= use("event", name);
    return packet.body[0] == event;
  };
  if (packet.body.size() == 3 && is(0x115, "ZPASS_DONE")) return count_samples(packet);
  if (packet.body.size() != 1) refuse("packet-length", "event {:#x} takes no address", packet.body[0]);
  if (is(0x407, "CS_PARTIAL_FLUSH")) return wait_for_shaders();
  if (is(0x16, "CACHE_FLUSH_AND_INV")) {
    hazards_.start_colour_flush();
    return emit(step::FlushStores{});
  }
  // None of these is known to touch a dispatch.
  if (is(0x410, "PS_PARTIAL_FLUSH") || is(0x19, "PIPELINESTAT_START") || is(0x1A, "PIPELINESTAT_STOP") ||
      is(0x2C, "FLUSH_AND_INV_DB_META") || is(0x2E, "FLUSH_AND_INV_CB_META")) {
    return;
  }
  refuse("packet-field", "the card does not know event {:#x}", packet.body[0]);
}

// Each back end writes how many samples it has drawn, with a valid bit. Mesa counts the back ends this way.
void CommandProcessor::count_samples(const Packet& packet) {
  const Relocation& relocation = next_relocation();
  for (std::uint64_t backend = 0; backend < chip_.backends; ++backend) {
    emit(step::Fill{relocation.to_write(packet.offset_at(1) + 16 * backend, 8), std::uint64_t{1} << 63});
  }
}

// The write lands at the end of the pipe, but the packets after it do not wait for that.
void CommandProcessor::event_write_eop(const Packet& packet) {
  constexpr std::uint32_t kFlushAndTimestamp = 0x514;
  constexpr std::uint32_t kBottomOfPipe = 0x528;
  enum Data : std::uint32_t { Dword = 1, Qword = 2, Clock = 3 };
  const std::uint32_t data = packet.body[2] >> 29;
  if ((packet.body[0] != kFlushAndTimestamp && packet.body[0] != kBottomOfPipe) || data < Dword || data > Clock) {
    refuse("packet-field", "the card does not know event {:#x} with data selector {}", packet.body[0], data);
  }
  const Region destination = next_relocation().to_write(packet.offset_at(1), data == Dword ? 4 : 8);
  if (destination.offset % destination.size != 0) refuse("packet-field", "its address is not aligned");
  if (data == Clock) return emit(step::Timestamp{destination});
  emit(step::Fill{destination, packet.body[3] | std::uint64_t{packet.body[4]} << 32});
}

// Only counted loops read these, and the shader core runs none.
void CommandProcessor::set_loop_const(const Packet& packet) { std::ignore = first_address(packet, 0x3A200, 0x3A500); }

void CommandProcessor::set_resource(const Packet& packet) {
  std::uint32_t address = first_address(packet, kResourceBase, 0x38000, kResourceWords);
  for (auto rest = packet.body.subspan(1); !rest.empty(); rest = rest.subspan(kResourceWords)) {
    std::array<StateWord, kResourceWords> words;
    for (std::size_t at = 0; at < kResourceWords; ++at) words[at] = {rest[at], rest[at]};

    const auto type = static_cast<ResourceType>(rest[7] >> 30);
    if (type == ResourceType::Texture) {
      for (StateWord& base : std::span(words).subspan(2, 2)) {
        base.relocation = &next_relocation();
        base.effective += static_cast<std::uint32_t>(base.relocation->address >> 8);
      }
    } else if (type == ResourceType::Buffer) {
      // Linux would shrink an oversized resource without a word, and to one byte too many.
      const Relocation& relocation = next_relocation();
      const std::uint64_t base = relocation.address + relocation.to_read(rest[0], std::uint64_t{rest[1]} + 1).offset;
      words[0] = {rest[0], static_cast<std::uint32_t>(base), &relocation};
      words[2].effective = (rest[2] & ~0xFFU) | static_cast<std::uint32_t>(base >> 32);
    } else {
      refuse("packet-field", "a resource is neither a texture nor a buffer");
    }

    for (const StateWord& word : words) {
      store(packet, address, word);
      address += 4;
    }
  }
}

void CommandProcessor::set_sampler(const Packet& packet) {
  std::uint32_t address = first_address(packet, kSamplerBase, 0x3C600, kSamplerWords);
  for (const std::uint32_t value : packet.body.subspan(1)) {
    store(packet, address, {value, value});
    address += 4;
  }
}

}  // namespace

Submission decode_graphics_stream(const r600::Chip& chip, const Settings& settings, const Stream& stream) {
  return CommandProcessor(chip, settings, stream).decode();
}

}  // namespace teracl::vgpu
