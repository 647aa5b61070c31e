// What a simulator does to the library when it restarts, and calls that move exact lengths.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tilecosim.h>

static int increment(int cosim, unsigned long long result) {
  assert(tilecosim_step(cosim, 0, 0, 0x00110115, 0) == TILECOSIM_OK);
  assert(tilecosim_compare_reg(cosim, 0, 2, result, 0) == TILECOSIM_OK);
  return tilecosim_complete(cosim, 0);
}

static void restart(void) {
  int first, second, bystander;
  const char *json;
  assert(tilecosim_open("out=run trace=yes", &first) == TILECOSIM_OK);
  assert(tilecosim_open("out=elsewhere", &bystander) == TILECOSIM_OK);
  assert(tilecosim_mismatch_json(first, 0, &json) == TILECOSIM_ABSENT);
  assert(increment(first, 5) == TILECOSIM_MISMATCH);
  assert(tilecosim_mismatch_json(first, 0, &json) == TILECOSIM_OK);
  assert(strstr(json, "\"kind\":\"reg\"") && json[strlen(json) - 1] == '}');
  assert(tilecosim_mismatch_json(first, 1, &json) == TILECOSIM_ABSENT && !*json);

  assert(tilecosim_open("out=run", &second) == TILECOSIM_ERROR_IO);
  assert(tilecosim_start_simulation() == TILECOSIM_OK);
  assert(tilecosim_open("out=run trace=yes", &second) == TILECOSIM_OK);
  assert(tilecosim_finish(first) == TILECOSIM_ERROR_HANDLE);
  assert(tilecosim_open("out=run", &first) == TILECOSIM_ERROR_IO);
  assert(increment(second, 1) == TILECOSIM_OK && tilecosim_finish(second) == TILECOSIM_OK);
  assert(increment(bystander, 1) == TILECOSIM_OK && tilecosim_finish(bystander) == TILECOSIM_OK);
}

static void exact_lengths(const char *tile) {
  enum { LENGTH = 5003 };
  static unsigned char data[LENGTH], mask[LENGTH], back[LENGTH + 2], unknown[LENGTH + 2];
  int cosim;
  assert(tilecosim_open("out=none", &cosim) == TILECOSIM_OK);
  assert(tilecosim_create_tile(cosim, "t", "type=U8 rows=64 cols=128") == TILECOSIM_OK);
  for (int i = 0; i < LENGTH; i++) data[i] = (unsigned char)(i % 13);
  mask[4999] = 0xf0;
  memset(back, 0xee, sizeof back);
  memset(unknown, 0xee, sizeof unknown);

  assert(tilecosim_write_bytes(cosim, tile, 7, LENGTH, (void *)data, (void *)mask) == TILECOSIM_OK);
  assert(!tilecosim_read_bytes(cosim, tile, 7, LENGTH, (void *)(back + 1), (void *)(unknown + 1)));
  assert(!memcmp(back + 1, data, LENGTH) && !memcmp(unknown + 1, mask, LENGTH));
  assert((back[0] & back[LENGTH + 1] & unknown[0] & unknown[LENGTH + 1]) == 0xee);

  assert(!tilecosim_read_bytes(cosim, tile, 9, 1, (void *)back, NULL) && back[0] == 2 && !back[1]);
  assert(tilecosim_read_bytes(cosim, tile, 0, -1ull, (void *)back, NULL) == TILECOSIM_ERROR_LIMIT);
  assert(tilecosim_read_bytes(cosim, tile, 0, 1, NULL, NULL) == TILECOSIM_ERROR_USAGE);
  assert(tilecosim_set_time(cosim, 0, -1.0) == TILECOSIM_ERROR_USAGE);
  tilecosim_close(cosim);
}

int main(void) {
  restart();
  exact_lengths("");
  exact_lengths("t#1");
  return 0;
}
