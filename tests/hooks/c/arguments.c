// Null pointers, stale handles, wrong lengths and limits, and X bits in a strobed beat.
#include <assert.h>
#include <string.h>

#include "tilecosim.h"

#define REFUSED(call, kind, words) \
  assert((call) == TILECOSIM_ERROR_##kind && strstr(tilecosim_message(), words) != NULL)

static uint32_t data[TILECOSIM_BULK_BYTES / 4];
static char huge[70000];

static void pointers_and_lengths(void) {
  int cosim = 7;
  unsigned long long value = 7;
  const char *text = NULL;
  REFUSED(tilecosim_open(NULL, &cosim), USAGE, "`options` is a null pointer");
  assert(cosim == 0);
  REFUSED(tilecosim_open("", NULL), USAGE, "`handle` is a null pointer");
  REFUSED(tilecosim_open("colour=red", &cosim), USAGE, "unknown option `colour`");
  REFUSED(tilecosim_open("out=program/x", &cosim), IO, "cannot create the output folder");
  REFUSED(tilecosim_open("test=\xff", &cosim), USAGE, "utf-8");
  memset(huge, ' ', sizeof huge - 1);
  REFUSED(tilecosim_open(huge, &cosim), LIMIT, "longer than 64 KiB");

  assert(tilecosim_open("out=none", &cosim) == TILECOSIM_OK);
  REFUSED(tilecosim_write_memory(cosim, 0, 513, data), USAGE, "`length` is 513");
  REFUSED(tilecosim_write_memory(cosim, 0, 4, NULL), USAGE, "`data` is a null pointer");
  REFUSED(tilecosim_read_memory(cosim, 0, 4, NULL, NULL), USAGE, "`data` is a null pointer");
  REFUSED(tilecosim_read_reg(cosim, NULL, &value), USAGE, "`name` is a null pointer");
  assert(value == 0);
  REFUSED(tilecosim_get(cosim, "colour", &text), USAGE, "`colour`");
  assert(text != NULL && *text == 0);
  REFUSED(tilecosim_load(cosim, NULL, "", 0), USAGE, "`path` is a null pointer");
  REFUSED(tilecosim_compare(cosim, 0, 99, 0, 0), USAGE, "`field` is 99");
  REFUSED(tilecosim_compare_beat(cosim, 0, 3, 0, 0, 1, data, NULL), USAGE, "`channel` is 3");
  REFUSED(tilecosim_compare_bulk(cosim, 0, TILECOSIM_TILE, 0, 0, -1u, data, NULL), USAGE, "length");
  REFUSED(tilecosim_convert("", 99, 1, 0, 0, 0, &value, NULL), USAGE, "`source_type` is 99");
  assert(tilecosim_finish(cosim) == TILECOSIM_STOPPED);
  assert(tilecosim_close(cosim) == TILECOSIM_OK);
}

static void handles(void) {
  int stale, cosim, open[1024];
  assert(tilecosim_open("out=none", &stale) == TILECOSIM_OK);
  assert(tilecosim_close(stale) == TILECOSIM_MISMATCH);
  for (int i = 0; i < 1024; i++) assert(tilecosim_open("out=none", &open[i]) == TILECOSIM_OK);
  REFUSED(tilecosim_open("out=none", &cosim), LIMIT, "1024 instances");
  REFUSED(tilecosim_step(stale, 0, 0, 0, 0), HANDLE, "has been closed");
  REFUSED(tilecosim_close(stale), HANDLE, "has been closed");
  REFUSED(tilecosim_finish(0), HANDLE, "never opened");
  REFUSED(tilecosim_reset(-5), HANDLE, "never opened");
  for (int i = 0; i < 1024; i++) assert(tilecosim_close(open[i]) == TILECOSIM_MISMATCH);
}

// Stores 16 bits at 8, and reports them in a beat from address 0 with X in one byte.
static int beat(unsigned long long strobe, int x_byte) {
  unsigned char bytes[TILECOSIM_BEAT_BYTES] = {[8] = 0x34, [9] = 0x12, [63] = 0xee};
  uint32_t words[TILECOSIM_BEAT_BYTES / 4], unknown[TILECOSIM_BEAT_BYTES / 4] = {0};
  int cosim;
  memcpy(words, bytes, sizeof words);
  ((unsigned char *)unknown)[x_byte] = 1;
  assert(tilecosim_open("out=none isa=c220", &cosim) == TILECOSIM_OK);
  tilecosim_write_reg(cosim, "X1", 0x1234);
  tilecosim_write_reg(cosim, "X2", 8);
  tilecosim_step_text(cosim, 1, 0, "ST.b16 X1, [X2]", 0);
  tilecosim_compare_beat(cosim, 1, TILECOSIM_STORE, 0, 0, strobe, words, unknown);
  int status = tilecosim_complete(cosim, 1);
  tilecosim_finish(cosim);
  tilecosim_close(cosim);
  return status;
}

int main(void) {
  pointers_and_lengths();
  handles();
  assert(beat(0x300, 7) == TILECOSIM_OK);
  assert(beat(0x300, 9) == TILECOSIM_MISMATCH && strstr(tilecosim_message(), "X or Z"));
  assert(beat(0x100, 7) == TILECOSIM_MISMATCH && strstr(tilecosim_message(), "never delivered"));
  assert(beat(0x300 | 1ull << 63, 7) == TILECOSIM_MISMATCH && strstr(tilecosim_message(), "0x3f"));
  return 0;
}
