// Preloaded before the virtual card: passes a submission on only if Linux's checker accepts it. Each verdict is
// appended to the file that LINUX_CHECKER_LOG names.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "drm_pciids.h"
#include "radeon.h"

#define PCI_ANY_ID 0

static const struct {
  u32 vendor, device, subsystem_vendor, subsystem_device, class, class_mask, flags;
} kModels[] = {radeon_PCI_IDS};

struct known_buffer {
  int file;
  u32 handle;
  struct radeon_bo object;
  struct known_buffer* older;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct known_buffer* newest_buffer;

static int (*next_ioctl)(int, unsigned long, ...);

// Not at the first call: dlsym takes the loader's lock, and Mesa submits while it waits inside dlopen.
__attribute__((constructor)) static void find_next_ioctl(void) { next_ioctl = dlsym(RTLD_NEXT, "ioctl"); }

static void remember(int file, u32 handle, u64 size) {
  struct known_buffer* buffer = malloc(sizeof *buffer);
  pthread_mutex_lock(&mutex);
  *buffer = (struct known_buffer){file, handle, {ALIGN(size, 4096)}, newest_buffer};
  newest_buffer = buffer;
  pthread_mutex_unlock(&mutex);
}

static struct radeon_bo* recall(int file, u32 handle) {
  pthread_mutex_lock(&mutex);
  struct known_buffer* buffer = newest_buffer;
  pthread_mutex_unlock(&mutex);
  while (buffer && (buffer->file != file || buffer->handle != handle)) buffer = buffer->older;
  return buffer ? &buffer->object : NULL;
}

static u32 ask(int file, u32 question) {
  u32 answer = 0;
  next_ioctl(file, DRM_IOCTL_RADEON_INFO, &(struct drm_radeon_info){.request = question, .value = (uintptr_t)&answer});
  return answer;
}

static struct radeon_device describe_card(int file) {
  struct radeon_device card = {0};
  const u32 id = ask(file, RADEON_INFO_DEVICE_ID);
  for (size_t i = 0; i < ARRAY_SIZE(kModels); ++i) {
    if (kModels[i].device == id) card.family = kModels[i].flags & RADEON_FAMILY_MASK;
  }
  card.config.evergreen.tile_config = card.config.cayman.tile_config = ask(file, RADEON_INFO_TILING_CONFIG);
  return card;
}

// Zero, or a negative error number.
static int check(int file, const struct drm_radeon_cs* submission) {
  struct radeon_cs_chunk chunks[RADEON_CHUNK_ID_FLAGS + 1] = {0};
  for (u32 i = 0; i < submission->num_chunks; ++i) {
    const struct drm_radeon_cs_chunk* chunk = (void*)((const u64*)submission->chunks)[i];
    if (chunk->chunk_id >= ARRAY_SIZE(chunks)) continue;
    chunks[chunk->chunk_id] = (struct radeon_cs_chunk){(u32*)chunk->chunk_data, chunk->length_dw};
  }
  struct radeon_cs_chunk* stream = &chunks[RADEON_CHUNK_ID_IB];
  struct radeon_cs_chunk* relocations = &chunks[RADEON_CHUNK_ID_RELOCS];
  const struct radeon_cs_chunk* flags = &chunks[RADEON_CHUNK_ID_FLAGS];
  if (stream->length_dw == 0) return -EINVAL;

  struct radeon_device card = describe_card(file);
  // The checker patches addresses into its own copy of the stream, which is then dropped.
  struct radeon_cs_parser parser = {
      .rdev = &card,
      .family = card.family,
      .chunk_ib = stream,
      .chunk_relocs = relocations,
      .nrelocs = relocations->length_dw / 4,
      .relocs = calloc(relocations->length_dw / 4 + 1, sizeof *parser.relocs),
      .ib = {memcpy(malloc(4UL * stream->length_dw), stream->kdata, 4UL * stream->length_dw), stream->length_dw},
      .cs_flags = flags->length_dw > 0 ? flags->kdata[0] : 0,
  };
  int result = 0;
  for (unsigned i = 0; i < parser.nrelocs; ++i) {
    parser.relocs[i].robj = recall(file, relocations->kdata[4 * i]);
    if (!parser.relocs[i].robj) result = -ENOENT;
  }
  const bool dma = flags->length_dw > 1 && flags->kdata[1] == RADEON_CS_RING_DMA;
  if (result == 0) result = dma ? evergreen_dma_cs_parse(&parser) : evergreen_cs_parse(&parser);
  free(parser.relocs);
  free(parser.ib.ptr);
  return result;
}

static void log_verdict(bool accepted) {
  const char* path = getenv("LINUX_CHECKER_LOG");
  FILE* log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  fputs(accepted ? "accepted\n" : "rejected\n", log);
  fclose(log);
}

static bool is(unsigned long request, unsigned long known) {
  return _IOC_TYPE(request) == _IOC_TYPE(known) && _IOC_NR(request) == _IOC_NR(known);
}

__attribute__((visibility("default"))) int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);

  if (is(request, DRM_IOCTL_RADEON_CS)) {
    const int error = -check(file, argument);
    log_verdict(error == 0);
    if (error != 0) {
      errno = error;
      return -1;
    }
  }
  const int result = next_ioctl(file, request, argument);
  if (result == 0 && is(request, DRM_IOCTL_RADEON_GEM_CREATE)) {
    const struct drm_radeon_gem_create* created = argument;
    remember(file, created->handle, created->size);
  } else if (result == 0 && is(request, DRM_IOCTL_RADEON_GEM_USERPTR)) {
    const struct drm_radeon_gem_userptr* wrapped = argument;
    remember(file, wrapped->handle, wrapped->size);
  }
  return result;
}
