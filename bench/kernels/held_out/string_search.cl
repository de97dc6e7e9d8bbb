// How much of the pattern matches at each place in the text.
kernel void string_search(global const uchar* text, constant uchar* pattern, global uchar* matched, uint length,
                          uint pattern_length) {
  const uint start = get_global_id(0);
  if (start >= length) return;
  uint i = 0;
  while (i < pattern_length && start + i < length && text[start + i] == pattern[i]) ++i;
  matched[start] = i;
}
