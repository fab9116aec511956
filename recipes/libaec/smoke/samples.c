/* A ramp of 16-bit samples must shrink, and come back whole. */
#include <libaec.h>
#include <stdint.h>
#include <stdio.h>

enum { COUNT = 4096 };
static uint16_t ramp[COUNT], restored[COUNT];
static unsigned char packed[sizeof ramp];

static struct aec_stream stream(const void *in, size_t in_size, void *out, size_t out_size) {
  return (struct aec_stream){
      .next_in = in, .avail_in = in_size, .next_out = out, .avail_out = out_size,
      .bits_per_sample = 16, .block_size = 16, .rsi = 128, .flags = AEC_DATA_PREPROCESS};
}

int main(void) {
  for (int i = 0; i < COUNT; i++) ramp[i] = (uint16_t)i;
  struct aec_stream encoder = stream(ramp, sizeof ramp, packed, sizeof packed);
  if (aec_buffer_encode(&encoder) != AEC_OK || encoder.total_out > sizeof ramp / 2) return 1;
  struct aec_stream decoder = stream(packed, encoder.total_out, restored, sizeof restored);
  if (aec_buffer_decode(&decoder) != AEC_OK) return 2;

  long sum = 0;
  for (int i = 0; i < COUNT; i++) sum += restored[i] == ramp[i] ? restored[i] : -1;
  printf("%zu samples restored, sum %ld\n", decoder.total_out / sizeof *restored, sum);
  return 0;
}
