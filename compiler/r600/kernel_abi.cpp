#include "compiler/r600/kernel_abi.h"

namespace teracl::r600 {

DispatchShape Arrangement::shape(const compiler::Extent& local_size, const compiler::Extent& groups) const {
  DispatchShape shape{local_size, groups};
  if (merging == Merging::AcrossGroups) {
    shape.groups[0] = (groups[0] + items_per_thread - 1) / items_per_thread;
  } else {
    shape.threads[merging == Merging::Rows ? 1 : 0] /= items_per_thread;
  }
  shape.threads.at(axis) /= parts;
  shape.groups[2] *= parts;
  shape.groups.at(axis) = (shape.groups.at(axis) + joined - 1) / joined;
  shape.threads[2] *= joined;
  return shape;
}

}  // namespace teracl::r600
