#pragma once

// Stands in for the kernel's environment, so that Linux's command-stream checker compiles unmodified in user space.
// Only the members that the checker names are here.

#include <errno.h>
#include <radeon_drm.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "radeon_family.h"
#include "radeon_reg.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;

#define printk(...) fprintf(stderr, "linux checker: " __VA_ARGS__)
#define DRM_ERROR printk
#define DRM_INFO printk
#define DRM_DEBUG(...) ((void)0)
#define pr_err printk
#define dev_warn(device, ...) printk(__VA_ARGS__)
#define dev_warn_once dev_warn
#define dev_warn_ratelimited dev_warn
#define dev_err dev_warn

#define GFP_KERNEL 0
#define kzalloc(size, flags) calloc(1, size)
#define kfree free
#define fallthrough __attribute__((fallthrough))
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))
#define unlikely(condition) (condition)
#define max(a, b) ((a) > (b) ? (a) : (b))
#define DIV_ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit))
#define ALIGN(value, unit) (DIV_ROUND_UP(value, unit) * (unit))
#define round_up ALIGN
#define roundup ALIGN
#define IS_ALIGNED(value, unit) ((value) % (unit) == 0)
#define upper_32_bits(value) ((u32)((u64)(value) >> 32))
#define roundup_pow_of_two(value) ((value) <= 1 ? 1UL : 2UL << (63 - __builtin_clzl((value) - 1UL)))

struct radeon_bo {
  unsigned long size;
};
#define radeon_bo_size(buffer) ((buffer)->size)

struct radeon_bo_list {
  struct radeon_bo* robj;
  u64 gpu_offset;
  u32 tiling_flags;
};

struct radeon_device {
  enum radeon_family family;
  struct {
    struct {
      u32 tile_config, tiling_group_size, tiling_nbanks, tiling_npipes;
    } r600, rv770, evergreen, cayman;
  } config;
};

struct radeon_ib {
  u32* ptr;
  u32 length_dw;
};

struct radeon_cs_chunk {
  u32* kdata;
  u32 length_dw;
};

struct radeon_cs_packet {
  unsigned idx, type, reg, opcode, one_reg_wr;
  int count;
};

struct radeon_cs_parser {
  struct radeon_device* rdev;
  void *dev, *filp, *track;
  struct radeon_cs_chunk *chunk_ib, *chunk_relocs;
  struct radeon_bo_list* relocs;
  struct radeon_ib ib;
  unsigned idx, nrelocs, dma_reloc_idx, family;
  u32 cs_flags;
};
#define radeon_get_ib_value(parser, index) ((parser)->chunk_ib->kdata[index])

// There is no display, so a wait for a scan line finds no CRTC.
struct drm_crtc {
  bool enabled;
};
struct radeon_crtc {
  int crtc_id;
};
#define drm_crtc_find(...) NULL
#define to_radeon_crtc(crtc) NULL
#define REG_SET(field, value) 0

int radeon_cs_packet_parse(struct radeon_cs_parser*, struct radeon_cs_packet*, unsigned);
int radeon_cs_packet_next_reloc(struct radeon_cs_parser*, struct radeon_bo_list**, int);
bool radeon_cs_packet_next_is_pkt3_nop(struct radeon_cs_parser*);
void radeon_cs_dump_packet(struct radeon_cs_parser*, struct radeon_cs_packet*);
void evergreen_tiling_fields(unsigned, unsigned*, unsigned*, unsigned*, unsigned*);
int r600_cs_common_vline_parse(struct radeon_cs_parser*, u32*, u32*);
int r600_dma_cs_next_reloc(struct radeon_cs_parser*, struct radeon_bo_list**);
bool r600_fmt_is_valid_color(u32);
bool r600_fmt_is_valid_texture(u32, enum radeon_family);
int r600_fmt_get_blocksize(u32);
int r600_fmt_get_nblocksx(u32, u32);
int r600_fmt_get_nblocksy(u32, u32);
unsigned r600_mip_minify(unsigned, unsigned);
int evergreen_cs_parse(struct radeon_cs_parser*);
int evergreen_dma_cs_parse(struct radeon_cs_parser*);
