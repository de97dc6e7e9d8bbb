#pragma once

// Both C++ and OpenCL C read this file.
#ifdef __cplusplus
namespace teracl::compiler {
#endif

// The same on both devices and at both address widths. Only describe_image fills one.
struct ImageDescriptor {
  unsigned width;
  unsigned height;
  unsigned depth;  // Or the layers of an array.
  unsigned row_pitch;
  unsigned long slice_pitch;
  unsigned channel_order;
  unsigned channel_type;
  unsigned pixel_bytes;
  unsigned channel_bits;
  unsigned sign_bit;       // Of a signed integer or normalised channel, and otherwise 0.
  unsigned largest;        // The largest integer that a channel can hold.
  float unit;              // What 1 in a normalised channel stands for, and otherwise 0.
  unsigned read_swizzle;   // A nibble for each of r, g, b and a: a stored channel, or 4 for zero, or 5 for one.
  unsigned write_swizzle;  // A nibble for each stored channel: the component of the colour that it takes.
  // A packed pixel is one channel of 32 bits, cut into normalised fields that the swizzles take for its channels.
  unsigned field_bits;  // A nibble for the width of each, from the lowest. 0 unless the format is packed.
};

#ifdef __cplusplus
}  // namespace teracl::compiler
#endif
