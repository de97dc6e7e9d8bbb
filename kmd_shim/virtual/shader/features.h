#pragma once

// Names for the behaviours that a program depends on, and the means to execute one of them wrongly. An outside program
// vouches for a behaviour only if it fails when that is done.

#include <set>
#include <string>

#include "kmd_shim/virtual/shader/kernel.h"
#include "kmd_shim/virtual/shader/shader_core.h"

namespace teracl::vgpu {

void add_features(const r600::CfInstruction& cf, const Dispatch& dispatch, std::set<std::string>& features);

// Like `translate`. A modifier is corrupted by ignoring it; an opcode or a format by inverting its result.
[[nodiscard]] Kernel translate_corrupted(r600::Program program, r600::Family family, const Dispatch& dispatch,
                                         const std::string& feature);

}  // namespace teracl::vgpu
