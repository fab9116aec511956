/* A round trip through DEFLATE, and CRC-32's check value. */
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { SIZE = 100000 };
static Bytef plain[SIZE], packed[SIZE], restored[SIZE];

int main(void) {
  uLongf packed_size = SIZE, restored_size = SIZE;
  for (int i = 0; i < SIZE; i++) plain[i] = (Bytef)(i % 251);

  if (strcmp(zlibVersion(), ZLIB_VERSION)) {
    printf("the header is of %s, and the library of %s\n", ZLIB_VERSION, zlibVersion());
    return 1;
  }
  if (compress(packed, &packed_size, plain, SIZE) != Z_OK || packed_size > SIZE / 10) return 2;
  if (uncompress(restored, &restored_size, packed, packed_size) != Z_OK) return 3;
  if (memcmp(plain, restored, SIZE)) return 4;

  uLong check = crc32(0, (const Bytef *)"123456789", 9);
  printf("crc32 %08lx, %lu bytes restored\n", check, restored_size);
  return 0;
}
