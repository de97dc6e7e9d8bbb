#include "compiler/build_id.h"

#include <elf.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <span>

namespace teracl::compiler {
namespace {

std::string build_id_in(const char* notes, std::size_t size) {
  for (const char* end = notes + size; notes + sizeof(Elf64_Nhdr) <= end;) {
    const auto* note = reinterpret_cast<const Elf64_Nhdr*>(notes);
    const char* description = notes + sizeof *note + llvm::alignTo(note->n_namesz, 4);
    if (note->n_type == NT_GNU_BUILD_ID) return llvm::toHex({description, note->n_descsz}, /*LowerCase=*/true);
    notes = description + llvm::alignTo(note->n_descsz, 4);
  }
  return "";
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for this object's own ELF header.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

std::string build_id() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(__ehdr_start);
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(__ehdr_start + header->e_phoff), header->e_phnum);
  const Elf64_Addr start = std::ranges::find(segments, PT_LOAD, &Elf64_Phdr::p_type)->p_vaddr;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    if (std::string id = build_id_in(__ehdr_start + (segment.p_vaddr - start), segment.p_memsz); !id.empty()) return id;
  }
  return "";
}

}  // namespace teracl::compiler
