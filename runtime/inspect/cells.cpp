#include "runtime/inspect/cells.h"

#include <algorithm>
#include <bit>

#include "runtime/error.h"

namespace teracl::runtime::inspect {

CellFormat::CellFormat(unsigned bytes, std::uint64_t groups, std::uint32_t items) {
  const unsigned item_bits = std::bit_width(items);
  const unsigned other_bits = 2 * (item_bits + 1) + kFlagBits + std::bit_width(groups - 1);
  bytes_ = std::max(bytes, (other_bits + 2 + 7) / 8);
  require(bytes_ <= 8, CL_OUT_OF_RESOURCES, "{} groups of {} items are more than the checker can tell apart", groups,
          items);
  site_bits_ = std::min((8 * bytes_ - other_bits) / 2, kMostSiteBits);
  witness_bits_ = item_bits + site_bits_ + 1;
  site_mask_ = (1U << site_bits_) - 1;
  item_mask_ = (1U << item_bits) - 1;
  cell_mask_ = UINT64_MAX >> (64 - 8 * bytes_);
}

void Cells::repack(std::uint64_t size, unsigned new_shift, const CellFormat& new_format) {
  if (new_shift == shift && &new_format == format) return;
  Cells repacked{std::make_unique<std::byte[]>(((size - 1) >> new_shift) * new_format.bytes() + sizeof(std::uint64_t)),
                 &new_format, new_shift};
  for (std::uint64_t offset = 0; bytes && offset < size; offset += 1U << new_shift) {
    new_format.store(repacked.at(offset), format->load(at(offset)));
  }
  *this = std::move(repacked);
}

}  // namespace teracl::runtime::inspect
