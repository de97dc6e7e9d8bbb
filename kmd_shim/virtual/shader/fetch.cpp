#include "compiler/r600/isa/disassemble.h"
#include "kmd_shim/virtual/shader/reader.h"

namespace teracl::vgpu {
namespace {

using r600::Fetch;
using r600::Select;

class VertexFetch {
 public:
  VertexFetch(const Fetch& fetch, const BufferResource& resource, ReadCache cache, Simd& simd)
      : fields_(fetch.vertex),
        resource_(resource),
        format_(resource.format_for(fetch.vertex)),
        launch_(simd.launch),
        reader_(simd, resource.address, resource.uncached ? std::nullopt : std::optional(cache)) {
    if (format_.layout == nullptr) fault("its resource has an unknown format [encoding]");
    if (fields_.type != r600::FetchType::NoIndexOffset || fields_.no_stride || fields_.endian_swap != 0 ||
        (fields_.use_resource_format && resource.swaps_bytes)) {
      fault("the virtual card has no index offsets, forced strides or byte swaps [unsupported]");
    }
  }

  [[nodiscard]] TexelFormat format() const { return format_; }

  void run(const Row& indices, LaneMask lanes, FetchResult& result) {
    const unsigned components = format_.layout->components();
    for (unsigned i = components; i < result.size(); ++i) fill_row(result[i], i == 3 ? format_.one() : 0);
    if (format_.is_raw()) {
      gather(indices, lanes, result, [&](const std::byte* element, unsigned lane) {
        for (unsigned i = 0; i < components; ++i) std::memcpy(&result[i][lane], element + 4 * i, 4);
      });
    } else {
      gather(indices, lanes, result, [&](const std::byte* element, unsigned lane) {
        const Components unpacked = unpack(format_, element);
        for (unsigned i = 0; i < components; ++i) result[i][lane] = unpacked[i];
      });
    }
  }

 private:
  template <typename Convert>
  void gather(const Row& indices, LaneMask lanes, FetchResult& result, Convert convert) {
    const unsigned bytes = format_.layout->bytes();
    const unsigned component_bits = format_.layout->bits[0];
    const unsigned alignment = component_bits % 8 == 0 ? component_bits / 8 : bytes;
    const std::uint64_t misaligned = launch_.options.holds(Caution::Alignment) ? alignment - 1 : 0;
    const std::uint64_t wrap = launch_.options.holds(Caution::OutOfRange) ? UINT64_MAX : UINT32_MAX;
    for_each_lane(lanes, [&](unsigned lane) {
      const std::uint64_t offset = (std::uint64_t{indices[lane]} * resource_.stride + fields_.offset) & wrap;
      const bool inside = offset + bytes <= resource_.bytes;
      if (inside && ((resource_.address + offset) & misaligned) == 0) return convert(reader_.read(offset, bytes), lane);
      for (unsigned i = 0; i < result.size(); ++i) {
        result[i][lane] = launch_.out_of_range_value(offset + i, inside ? Caution::Alignment : Caution::OutOfRange);
      }
    });
  }

  const r600::VertexFields& fields_;
  const BufferResource& resource_;
  TexelFormat format_;
  const Launch& launch_;
  Reader reader_;
};

void run_fetch(const Fetch& fetch, ReadCache cache, bool corrupt, Wave& wave, Simd& simd) {
  const auto& resources = simd.launch.dispatch.resources;
  const unsigned number = wave.indexed(fetch.resource, fetch.resource_index);
  const bool is_vertex = info(fetch.op).kind == r600::FetchKind::Vertex;
  if (number >= resources.size() ||
      type_of(resources[number]) != (is_vertex ? ResourceType::Buffer : ResourceType::Texture)) {
    fault("resource {} is not a valid {} [unbound]", number, is_vertex ? "buffer" : "texture");
  }

  FetchResult result;
  r600::Swizzle resource_select = r600::kIdentitySwizzle;
  std::uint32_t one = 1;
  if (!is_vertex) {
    one = fetch_texture(fetch, resources[number], wave, simd, result);
  } else if (const BufferResource resource(resources[number]); fetch.op == r600::FetchOp::GetBufferResinfo) {
    for (Row& row : result) fill_row(row, resource.elements);
  } else {
    VertexFetch vertex(fetch, resource, cache, simd);
    vertex.run(wave.gpr(fetch.src_gpr, static_cast<unsigned>(fetch.src_select[0])), wave.active, result);
    simd.tally.counts.fetched_bytes += std::popcount(wave.active) * vertex.format().layout->bytes();
    resource_select = resource.select;
    one = vertex.format().one();
  }

  for (unsigned channel = 0; channel < r600::kChannels; ++channel) {
    Select select = fetch.dst_select[channel];
    if (select == Select::Masked) continue;
    if (select <= Select::W) select = resource_select[static_cast<unsigned>(select)];
    Row value;
    if (select > Select::W) fill_row(value, select == Select::One ? one : 0);
    const Row* source = select > Select::W ? &value : &result[static_cast<unsigned>(select)];
    if (corrupt) {
      mask_and_flip(*source, ~0U, ~0U, value);
      source = &value;
    }
    copy_lanes(*source, wave.active, wave.gpr(fetch.dst_gpr, channel));
  }
}

}  // namespace

void run_fetch_clause(const r600::CfInstruction& cf, const Step& step, Wave& wave, Simd& simd) {
  if (wave.active == 0) return;
  const bool vertex_cache = cf.op == r600::CfOp::Vtx && simd.launch.chip.vertex_cache;
  const std::uint64_t misses = simd.tally.second_level_lines;
  for (unsigned i = 0; i < cf.fetches.size(); ++i) {
    try {
      run_fetch(cf.fetches[i], vertex_cache ? ReadCache::Vertex : ReadCache::Texture,
                (step.corrupt_fetches >> i & 1) != 0, wave, simd);
    } catch (const ShaderFault& error) {
      fault("fetch {}, `{}`: {}", i, to_string(cf.fetches[i]), error.what());
    }
  }
  ++(simd.tally.second_level_lines == misses ? simd.tally.near_fetch_clauses : simd.tally.far_waits);
}

}  // namespace teracl::vgpu
