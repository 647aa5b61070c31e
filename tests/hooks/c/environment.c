// A caller that flushes subnormals and rounds another way gets the same bits, and keeps its
// environment. Whole vectors go through the vector kernels, and single lanes through the plain path.
#include <assert.h>
#include <fenv.h>
#include <stdio.h>
#include <string.h>

#include "tilecosim.h"

#if defined(__x86_64__)
#define CONTROL() __builtin_ia32_stmxcsr()
#define FLUSH() __builtin_ia32_ldmxcsr(CONTROL() | 0x8040)
#elif defined(__aarch64__)
#define CONTROL() __builtin_aarch64_get_fpcr()
#define FLUSH() __builtin_aarch64_set_fpcr(CONTROL() | 1 << 24)
#endif

enum { FP32 = 1, FP16 = 4, RNE = 1, PIECES = 16, WORDS = TILECOSIM_BULK_BYTES / 4 };

static const char *const BLOCKS[] = {
    "TMUL FP32\nB.IOT t#1, t#2, mask=1000, last, ->u<8KB>",
    "TADD FP32\nB.IOT t#1, t#2, mask=1000, last, ->u<8KB>",
    "TSQRT FP32\nB.IOT t#1, mask=1000, last, ->u<8KB>",
    "TCVT FP32\nB.DATR NORM, FP16, Null\nB.IOT t#1, mask=1000, last, ->u<4KB>",
    "TCVT FP32\nB.DATR NORM, S32, Null, EQ, RNE\nB.IOT t#1, mask=1000, last, ->u<8KB>",
};

// A hash of one block's result and flags, on seeded data with many subnormals.
static unsigned long long hash_of(const char *block) {
  uint32_t data[WORDS], state = 1;
  unsigned long long hash, pc = 0x10000, word = 1, tag = 0;
  unsigned size, length;
  const char *mnemonic;
  int cosim;
  FILE *program = fopen("block.s", "w");
  fprintf(program, "BSTART.%s\nC.B.DIMI 64, ->lb0\nC.B.DIMI 32, ->lb1\nC.BSTOP\n", block);
  fclose(program);
  assert(tilecosim_open("out=none", &cosim) == TILECOSIM_OK);
  assert(tilecosim_load(cosim, "block.s", "", 0) == TILECOSIM_OK);
  for (int piece = 0; piece < 2 * PIECES; piece++) {
    if (piece % PIECES == 0) tilecosim_create_tile(cosim, "t", "type=FP32 rows=32 cols=64");
    for (int i = 0; i < WORDS; i++) {
      state = state * 1664525 + 1013904223;
      data[i] = i % 3 ? (state & 0x87ffffff) | 0x38000000 : state & 0x80ffffff;
    }
    tilecosim_write_tile(cosim, "t#1", piece % PIECES * sizeof data, sizeof data, data);
  }
  for (; word != 0; pc += length) {
    tilecosim_read_memory(cosim, pc, 4, data, NULL);
    tilecosim_decode("", data[0], &length, &mnemonic);
    word = data[0] & (0xffffffffu >> (32 - 8 * length));
    assert(tilecosim_step(cosim, tag++, pc, word, 0) == TILECOSIM_OK);
  }
  assert(tilecosim_predict(cosim, 0, TILECOSIM_FLAGS, &hash, NULL) == TILECOSIM_OK);
  assert(tilecosim_tile_size(cosim, "u#1", &size) == TILECOSIM_OK);
  for (unsigned offset = 0; offset < size; offset += sizeof data) {
    assert(tilecosim_read_tile(cosim, "u#1", offset, sizeof data, data, NULL) == TILECOSIM_OK);
    for (int i = 0; i < WORDS; i++) hash = hash * 1000003 + data[i];
  }
  tilecosim_close(cosim);
  return hash;
}

int main(void) {
  enum { COUNT = sizeof BLOCKS / sizeof *BLOCKS };
  static const int MODES[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  unsigned long long plain[COUNT], result;
  unsigned flags;
  for (int i = 0; i < COUNT; i++) plain[i] = hash_of(BLOCKS[i]);
  for (int mode = 0; mode < 3; mode++) {
    assert(fesetround(MODES[mode]) == 0);
    FLUSH();
    volatile float least_normal = 0x1p-126f, half = 0.5f;
    assert(least_normal * half == 0);
    unsigned control = CONTROL() & ~0x3fu;
    for (int i = 0; i < COUNT; i++) assert(hash_of(BLOCKS[i]) == plain[i]);
    tilecosim_compute("", "mul", FP32, RNE, 0, 0x00800000, 0x3f000000, 0, &result, &flags);
    assert(result == 0x00400000 && flags == 0);
    tilecosim_convert("", FP32, FP16, RNE, 0, 0xb87fe000, &result, &flags);
    assert(result == 0x8400 && flags == 0x18);
    assert((CONTROL() & ~0x3fu) == control);
  }
  return 0;
}
