// Images in software, over linear pixels. Every branch on the format or the sampler is the same for all items.
//
// A texel or a colour is four words, which hold what `Texels` says. A coordinate is (x, y, z or layer), and `axes` says
// how many of them are spatial.
#include "image_descriptor.h"
#include "library.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

float __clc_from_half(uint bits);
uint __clc_to_half_f32(float x, enum Rounding rounding);

typedef const struct ImageDescriptor* Image;

enum { kIdentitySwizzle = 0x3210, kAddressModeMask = 0xe };
enum { kSrgba = 0x10C1, kSbgra = 0x10C2 };  // OpenCL C 1.2 has no names for these orders.

static int3 size_of(Image image) { return (int3)(image->width, image->height, image->depth); }

static global uchar* address_of(global uchar* pixels, Image image, int3 at) {
  return pixels + ((uint)at.z * image->slice_pitch + (ulong)(uint)at.y * image->row_pitch +
                   (ulong)(uint)at.x * image->pixel_bytes);
}

static uint channel_mask(Image image) { return image->largest | image->sign_bit; }

// The stored channels as integers, extended by the format's sign. Those that the format lacks are arbitrary.
static uint4 load_channels(const global uchar* address, Image image) {
  const global uint* words = (const global uint*)address;
  uint4 loaded = 0;
  if (image->pixel_bytes >= 4) {
    loaded.x = words[0];
    if (image->pixel_bytes >= 8) loaded.y = words[1];
    if (image->pixel_bytes == 16) loaded.zw = (uint2)(words[2], words[3]);
  } else {
    loaded.x = image->pixel_bytes == 1 ? *address : *(const global ushort*)address;
  }
  if (image->channel_bits == 32) return loaded;
  const uint upper = image->channel_bits == 8 ? loaded.x >> 16 : loaded.y;
  const uint4 channels = (uint4)(loaded.x, loaded.x >> image->channel_bits, upper, upper >> image->channel_bits);
  return ((channels & channel_mask(image)) ^ image->sign_bit) - image->sign_bit;
}

static void store_channels(global uchar* address, Image image, uint4 channels) {
  if (image->channel_bits != 32) {
    channels &= channel_mask(image);
    const uint2 pairs = channels.xz | channels.yw << image->channel_bits;
    channels.xy = (uint2)(image->channel_bits == 8 ? pairs.x | pairs.y << 16 : pairs.x, pairs.y);
  }
  global uint* words = (global uint*)address;
  if (image->pixel_bytes >= 4) {
    words[0] = channels.x;
    if (image->pixel_bytes >= 8) words[1] = channels.y;
    if (image->pixel_bytes == 16) words[2] = channels.z, words[3] = channels.w;
  } else if (image->pixel_bytes == 2) {
    *(global ushort*)address = channels.x;
  } else {
    *address = channels.x;
  }
}

static bool is_srgb(Image image) { return image->channel_order == kSrgba || image->channel_order == kSbgra; }

// Both are within a hundredth of an 8-bit step of the standard's curves.
static float from_srgb(float c) {
  const float slope = HORNER(float, c, -0.13459596f, 0.471750528f, -0.705307841f, 0.621776342f, -0.426567137f,
                             0.484998614f, 0.963392079f, 0.999156177f);
  return c <= 0.04045f ? c * (1 / 12.92f) : mad(c - 1, slope, 1.0f);
}

static float to_srgb(float c) {
  const float curve =
      HORNER(float, sqrt(sqrt(c)), 0.0813299194f, -0.335501403f, 1.1226815f, 0.196135938f, -0.0646115467f);
  return c < 0.0031308f ? c * 12.92f : c < 1 ? curve : c;
}

#define FOR_LANES(count) _Pragma("unroll") for (int lane = 0; lane < (count); ++lane)

static uint field_bits(Image image, int lane) { return image->field_bits >> 4 * lane & 15; }

static uint4 unpack(uint pixel, Image image) {
  float4 values;
  FOR_LANES(4) {
    const uint bits = field_bits(image, lane);
    const float unit = bits == 5 ? 1.0f / 31 : bits == 6 ? 1.0f / 63 : bits == 10 ? 1.0f / 1023 : 1.0f / 3;
    values[lane] = (float)(int)(pixel & ((1 << bits) - 1)) * unit;
    pixel >>= bits;
  }
  return as_uint4(values);
}

static uint to_normalized(float value, float lowest, float largest) {
  const float scaled = value * largest;
  return (int)rint(isnan(scaled) ? 0 : clamp(scaled, lowest, largest));
}

static uint pack(float4 values, Image image) {
  uint pixel = 0;
  FOR_LANES(4) {
    const uint bits = field_bits(image, 3 - lane);
    pixel = pixel << bits | to_normalized(values[3 - lane], 0, (1 << bits) - 1);
  }
  return pixel;
}

static uint4 decode(uint4 channels, Image image, enum Texels texels) {
  if (image->field_bits != 0) return unpack(channels.x, image);
  if (image->unit != 0) {
    FOR_LANES(4) channels[lane] = as_uint((float)at_least((int)channels[lane], -(int)image->largest) * image->unit);
    if (is_srgb(image)) FOR_LANES(3) channels[lane] = as_uint(from_srgb(as_float(channels[lane])));
  } else if (image->channel_bits == 16) {
    FOR_LANES(4) {
      const ushort bits = channels[lane];
      channels[lane] = as_uint(texels == kRealTexels ? (float)as_half(bits) : __clc_from_half(bits));
    }
  }
  return channels;
}

static uint4 encode_real(uint4 channels, Image image, enum Texels texels) {
  if (image->field_bits != 0) return pack(as_float4(channels), image);
  if (image->unit != 0) {
    float4 values = as_float4(channels);
    if (is_srgb(image)) FOR_LANES(3) values[lane] = to_srgb(values[lane]);
    const float lowest = -(float)(int)image->sign_bit, largest = (int)image->largest;
    FOR_LANES(4) channels[lane] = to_normalized(values[lane], lowest, largest);
  } else if (image->channel_bits == 16) {
    FOR_LANES(4) {
      const float value = as_float(channels[lane]);
      channels[lane] = texels == kRealTexels ? as_ushort((half)value) : __clc_to_half_f32(value, kToNearestEven);
    }
  }
  return channels;
}

// By the format's sign rather than the function's, since older SPIR-V does not state one.
static uint4 saturate(uint4 channels, Image image) {
  const uint flip = image->sign_bit != 0 ? 0x80000000 : 0;
  FOR_LANES(4) channels[lane] = clamp(channels[lane] ^ flip, -image->sign_bit ^ flip, image->largest ^ flip) ^ flip;
  return channels;
}

static uint4 swizzle(uint4 from, uint pattern, uint one) {
  if (pattern == kIdentitySwizzle) return from;
  uint4 to;
  FOR_LANES(4) {
    const uint source = pattern >> 4 * lane;
    const bool odd = (source & 1) != 0;
    const uint low = odd ? from.y : from.x, high = odd ? from.w : from.z, fixed = odd ? one : 0;
    const uint stored = (source & 2) != 0 ? high : low;
    to[lane] = (source & 4) != 0 ? fixed : stored;
  }
  return to;
}

// The border colour is what a texel of zeros reads as. Whatever the addressing mode, no read leaves the image.
static uint4 fetch(global uchar* pixels, Image image, int3 at, int axes, bool has_border, enum Texels texels) {
  const int3 size = size_of(image);
  bool is_outside = false;
  FOR_LANES(3) {
    is_outside |= lane < axes && (uint)at[lane] >= (uint)size[lane];
    at[lane] = at_least(at_most(at[lane], size[lane] - 1), 0);
  }
  uint4 texel = load_channels(address_of(pixels, image, at), image);
  if (texels != kIntegerTexels) texel = decode(texel, image, texels);
  return texel & (has_border && is_outside ? 0 : ~0u);
}

static uint4 to_colour(uint4 texel, Image image, enum Texels texels) {
  return swizzle(texel, image->read_swizzle, texels != kIntegerTexels ? as_uint(1.0f) : 1);
}

uint4 __clc_read_image_i32(int3 at, global uchar* pixels, Image image, int axes, enum Texels texels, uint sampler) {
  const bool has_border = (sampler & kAddressModeMask) == CLK_ADDRESS_CLAMP;
  return to_colour(fetch(pixels, image, at, axes, has_border, texels), image, texels);
}

// Far outside the image every coordinate reads alike, and a NaN reads as one of them.
static int to_index(float whole) { return (int)(whole > -2 ? at_most(whole, 0x1p30f) : -2); }

uint4 __clc_read_image_f32(float3 coordinate, global uchar* pixels, Image image, int axes, enum Texels texels,
                           uint sampler) {
  const uint mode = sampler & kAddressModeMask;
  const bool is_linear = texels != kIntegerTexels && (sampler & CLK_FILTER_LINEAR) != 0;
  const int3 size = size_of(image);
  int3 first;
  float3 fraction = 0;
  FOR_LANES(3) {
    float u = coordinate[lane];
    if (lane < axes) {
      if (mode == CLK_ADDRESS_REPEAT) u -= floor(u);
      if (mode == CLK_ADDRESS_MIRRORED_REPEAT) u = fabs(u - 2 * rint(0.5f * u));
      if ((sampler & CLK_NORMALIZED_COORDS_TRUE) != 0) u *= size[lane];
      if (is_linear) u -= 0.5f;
      fraction[lane] = fabs(u) < INFINITY ? u - floor(u) : 0;
    }
    first[lane] = to_index(lane < axes ? floor(u) : rint(u));
  }

  float4 sum = 0;
  uint4 texel;
  int corner = 0;
#pragma nounroll
  do {
    int3 at = first;
    float weight = 1;
    FOR_LANES(3) {
      if (lane >= axes) continue;
      const int step = corner >> lane & 1;
      at[lane] += step;
      weight *= step != 0 ? fraction[lane] : 1 - fraction[lane];
      if (mode == CLK_ADDRESS_REPEAT) at[lane] = at[lane] < 0 ? size[lane] - 1 : at[lane] < size[lane] ? at[lane] : 0;
    }
    texel = fetch(pixels, image, at, axes, mode == CLK_ADDRESS_CLAMP, texels);
    FOR_LANES(4) sum[lane] = mad(weight, as_float(texel[lane]), sum[lane]);
  } while (is_linear && ++corner < 1 << axes);
  return to_colour(is_linear ? as_uint4(sum) : texel, image, texels);
}

// A write outside the image does nothing.
void __clc_write_image(int3 at, global uchar* pixels, Image image, enum Texels texels, uint4 colour) {
  const uint4 channels = swizzle(colour, image->write_swizzle, 0);
  const uint4 encoded = texels != kIntegerTexels ? encode_real(channels, image, texels) : saturate(channels, image);
  if ((uint)at.x < image->width && (uint)at.y < image->height && (uint)at.z < image->depth) {
    store_channels(address_of(pixels, image, at), image, encoded);
  }
}
