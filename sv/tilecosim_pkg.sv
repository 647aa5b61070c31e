// The DPI imports of libtilecosim, and a class that hides chunking and status codes.
// tilecosim.h documents each import.
//
// Every call of an import is a statement of its own: Verilator 5.006 evaluates one that stands in
// a condition or a case more often than it should. No argument is `ref`, since it also treats
// those as outputs.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
package tilecosim_pkg;
  // verilator lint_on TIMESCALEMOD

  // verilator lint_off UNUSEDPARAM
  localparam int TILECOSIM_OK = 0;
  localparam int TILECOSIM_MISMATCH = 1;
  localparam int TILECOSIM_STOPPED = 2;
  localparam int TILECOSIM_ABSENT = 3;
  localparam int TILECOSIM_ERROR_USAGE = -1;
  localparam int TILECOSIM_ERROR_IO = -2;
  localparam int TILECOSIM_ERROR_LIMIT = -3;
  localparam int TILECOSIM_ERROR_UNMODELLED = -4;
  localparam int TILECOSIM_ERROR_HANDLE = -5;
  localparam int TILECOSIM_ERROR_PANIC = -6;

  localparam int TILECOSIM_NEXT_PC = 1;
  localparam int TILECOSIM_FLAGS = 2;
  localparam int TILECOSIM_STATUS = 3;
  localparam int TILECOSIM_TRAP = 4;
  localparam int TILECOSIM_TRAP_ARGUMENT = 5;

  localparam int TILECOSIM_TILE = 16;
  localparam int TILECOSIM_STORE = 17;
  localparam int TILECOSIM_LOAD = 18;

  localparam int TILECOSIM_BEAT_BYTES = 64;
  localparam int TILECOSIM_BULK_BYTES = 512;

  localparam int TILECOSIM_FP64 = 0;
  localparam int TILECOSIM_FP32 = 1;
  localparam int TILECOSIM_TF32 = 2;
  localparam int TILECOSIM_HF32 = 3;
  localparam int TILECOSIM_FP16 = 4;
  localparam int TILECOSIM_BF16 = 5;
  localparam int TILECOSIM_HIF8 = 6;
  localparam int TILECOSIM_E4M3 = 7;
  localparam int TILECOSIM_E5M2 = 8;
  localparam int TILECOSIM_E3M2 = 9;
  localparam int TILECOSIM_E2M3 = 10;
  localparam int TILECOSIM_E2M1X2 = 11;
  localparam int TILECOSIM_E1M2X2 = 12;
  localparam int TILECOSIM_E8M0 = 13;
  localparam int TILECOSIM_HIF4X2 = 14;
  localparam int TILECOSIM_S64 = 16;
  localparam int TILECOSIM_S32 = 17;
  localparam int TILECOSIM_S16 = 18;
  localparam int TILECOSIM_S8 = 19;
  localparam int TILECOSIM_S4X2 = 20;
  localparam int TILECOSIM_U64 = 24;
  localparam int TILECOSIM_U32 = 25;
  localparam int TILECOSIM_U16 = 26;
  localparam int TILECOSIM_U8 = 27;
  localparam int TILECOSIM_U4X2 = 28;
  localparam int TILECOSIM_DEFAULT_TYPE = 31;

  localparam int TILECOSIM_DEFAULT_ROUNDING = 0;
  localparam int TILECOSIM_RNE = 1;
  localparam int TILECOSIM_RTZ = 2;
  localparam int TILECOSIM_RDN = 3;
  localparam int TILECOSIM_RUP = 4;
  localparam int TILECOSIM_RNA = 5;
  localparam int TILECOSIM_RTO = 6;
  localparam int TILECOSIM_RHB = 7;

  localparam int TILECOSIM_CVT = 0;
  localparam int TILECOSIM_ADD = 1;
  localparam int TILECOSIM_SUB = 2;
  localparam int TILECOSIM_MUL = 3;
  localparam int TILECOSIM_DIV = 4;
  localparam int TILECOSIM_SQRT = 5;
  localparam int TILECOSIM_FMA = 6;
  localparam int TILECOSIM_MIN = 7;
  localparam int TILECOSIM_MAX = 8;
  localparam int TILECOSIM_EQ = 9;
  localparam int TILECOSIM_NE = 10;
  localparam int TILECOSIM_LT = 11;
  localparam int TILECOSIM_LE = 12;
  localparam int TILECOSIM_GT = 13;
  localparam int TILECOSIM_GE = 14;
  localparam int TILECOSIM_EXP = 15;
  localparam int TILECOSIM_LOG = 16;
  localparam int TILECOSIM_RECIP = 17;
  localparam int TILECOSIM_RSQRT = 18;

  localparam int TILECOSIM_NV = 1;
  localparam int TILECOSIM_DZ = 2;
  localparam int TILECOSIM_OF = 4;
  localparam int TILECOSIM_UF = 8;
  localparam int TILECOSIM_NX = 16;
  localparam int TILECOSIM_NO_FLAGS = -1;
  // verilator lint_on UNUSEDPARAM

  typedef longint unsigned tilecosim_u64_t;
  typedef bit [8*TILECOSIM_BEAT_BYTES-1:0] tilecosim_beat_t;
  typedef bit [8*TILECOSIM_BULK_BYTES-1:0] tilecosim_bulk_t;

  // One lane of stimulus with the model's answer: what `next_vector` gives, and one word of
  // `tilecosim gen --vectors --format readmemh`.
  typedef struct packed {
    bit        saturate;
    bit [31:0] operation;
    bit [31:0] source_type;
    bit [31:0] result_type;
    bit [31:0] rounding;
    bit [63:0] a;
    bit [63:0] b;
    bit [63:0] c;
    bit [63:0] result;
    bit [63:0] flags;
  } tilecosim_vector_t;

  // Life
  import "DPI-C" function string tilecosim_version();
  import "DPI-C" function string tilecosim_message();
  import "DPI-C" function int tilecosim_open(string options, output int handle);
  import "DPI-C" function int tilecosim_start_simulation();
  import "DPI-C" function int tilecosim_set_time(int handle, tilecosim_u64_t cycle, real seconds);
  import "DPI-C" function int tilecosim_reset(int handle);
  import "DPI-C" function int tilecosim_fail(int handle, string message);
  import "DPI-C" function int tilecosim_hang(int handle, string message);
  import "DPI-C" function int tilecosim_finish(int handle);
  import "DPI-C" function int tilecosim_close(int handle);
  import "DPI-C" function int tilecosim_get(int handle, string name, output string value);
  import "DPI-C" function int tilecosim_mismatch_json(
    int handle, int unsigned nth, output string json);

  // Step, compare and close a tag
  import "DPI-C" function int tilecosim_step(
    int handle, tilecosim_u64_t tag, tilecosim_u64_t pc, tilecosim_u64_t word,
    tilecosim_u64_t cycle);
  import "DPI-C" function int tilecosim_step_text(
    int handle, tilecosim_u64_t tag, tilecosim_u64_t pc, string text, tilecosim_u64_t cycle);
  import "DPI-C" function int tilecosim_compare_reg(
    int handle, tilecosim_u64_t tag, int unsigned number, tilecosim_u64_t value,
    tilecosim_u64_t unknown);
  import "DPI-C" function int tilecosim_compare(
    int handle, tilecosim_u64_t tag, int field, tilecosim_u64_t value, tilecosim_u64_t unknown);
  import "DPI-C" function int tilecosim_compare_beat(
    int handle, tilecosim_u64_t tag, int channel, int unsigned index, tilecosim_u64_t address,
    tilecosim_u64_t strobe, tilecosim_beat_t data, tilecosim_beat_t unknown);
  import "DPI-C" function int tilecosim_compare_bulk(
    int handle, tilecosim_u64_t tag, int channel, int unsigned index, tilecosim_u64_t address,
    int unsigned length, tilecosim_bulk_t data, tilecosim_bulk_t unknown);
  import "DPI-C" function int tilecosim_complete(int handle, tilecosim_u64_t tag);
  import "DPI-C" function int tilecosim_cancel(int handle, tilecosim_u64_t tag);

  // Several PEs, other masters and replays
  import "DPI-C" function int tilecosim_select_pe(int handle, int unsigned pe);
  import "DPI-C" function int tilecosim_outside_write(
    int handle, tilecosim_u64_t address, tilecosim_u64_t strobe, tilecosim_beat_t data,
    tilecosim_beat_t unknown);
  import "DPI-C" function int tilecosim_issue(int handle, tilecosim_u64_t tag);
  import "DPI-C" function int tilecosim_replay(int handle, tilecosim_u64_t tag);

  // The bench's own instructions
  import "DPI-C" function int tilecosim_declare_word(
    int handle, tilecosim_u64_t bits, tilecosim_u64_t mask, string name, int unsigned length);
  import "DPI-C" function int tilecosim_declare_tile_operation(
    int handle, string unit, int unsigned code, string name, string like);
  import "DPI-C" function int tilecosim_expect_reg(
    int handle, tilecosim_u64_t tag, int unsigned number, tilecosim_u64_t value,
    tilecosim_u64_t unknown);
  import "DPI-C" function int tilecosim_expect_value(
    int handle, tilecosim_u64_t tag, int field, tilecosim_u64_t value, tilecosim_u64_t unknown);
  import "DPI-C" function int tilecosim_expect_bulk(
    int handle, tilecosim_u64_t tag, int channel, int unsigned index, tilecosim_u64_t address,
    int unsigned length, tilecosim_bulk_t data, tilecosim_bulk_t unknown);
  import "DPI-C" function int tilecosim_adopt(int handle, tilecosim_u64_t tag);
  import "DPI-C" function int tilecosim_unanswered(
    int handle, tilecosim_u64_t tag, output tilecosim_u64_t oldest, output string name,
    output tilecosim_u64_t word);

  // Predict
  import "DPI-C" function int tilecosim_predict(
    int handle, tilecosim_u64_t tag, int field, output tilecosim_u64_t value,
    output tilecosim_u64_t unknown);
  import "DPI-C" function int tilecosim_predict_reg(
    int handle, tilecosim_u64_t tag, int unsigned nth, output int unsigned number,
    output tilecosim_u64_t value, output tilecosim_u64_t unknown);
  import "DPI-C" function int tilecosim_predict_bulk(
    int handle, tilecosim_u64_t tag, int channel, int unsigned index, int unsigned nth,
    output tilecosim_u64_t address, output int unsigned length, output tilecosim_bulk_t data,
    output tilecosim_bulk_t unknown);

  // Backdoor
  import "DPI-C" function int tilecosim_write_memory(
    int handle, tilecosim_u64_t address, int unsigned length, tilecosim_bulk_t data);
  import "DPI-C" function int tilecosim_read_memory(
    int handle, tilecosim_u64_t address, int unsigned length, output tilecosim_bulk_t data,
    output tilecosim_bulk_t unknown);
  import "DPI-C" function int tilecosim_write_bytes(
    int handle, string tile, tilecosim_u64_t address, tilecosim_u64_t length,
    tilecosim_bulk_t data, tilecosim_bulk_t unknown);
  import "DPI-C" function int tilecosim_read_bytes(
    int handle, string tile, tilecosim_u64_t address, tilecosim_u64_t length,
    output tilecosim_bulk_t data, output tilecosim_bulk_t unknown);
  import "DPI-C" function int tilecosim_write_reg(int handle, string name, tilecosim_u64_t value);
  import "DPI-C" function int tilecosim_read_reg(
    int handle, string name, output tilecosim_u64_t value);
  import "DPI-C" function int tilecosim_create_tile(int handle, string name, string shape);
  import "DPI-C" function int tilecosim_tile_size(
    int handle, string name, output int unsigned size);
  import "DPI-C" function int tilecosim_write_tile(
    int handle, string name, tilecosim_u64_t offset, int unsigned length, tilecosim_bulk_t data);
  import "DPI-C" function int tilecosim_read_tile(
    int handle, string name, tilecosim_u64_t offset, int unsigned length,
    output tilecosim_bulk_t data, output tilecosim_bulk_t unknown);
  import "DPI-C" function int tilecosim_load(
    int handle, string path, string format, tilecosim_u64_t address);
  import "DPI-C" function int tilecosim_volatile_memory(
    int handle, tilecosim_u64_t first, tilecosim_u64_t last);
  import "DPI-C" function int tilecosim_volatile_reg(int handle, string name);
  import "DPI-C" function int tilecosim_inject_trap(
    int handle, tilecosim_u64_t cause, tilecosim_u64_t argument);

  // A bare unit
  import "DPI-C" function int tilecosim_check_lane(
    int handle, int unsigned operation, int unsigned source_type, int unsigned result_type,
    int unsigned rounding, int unsigned saturate, tilecosim_u64_t a, tilecosim_u64_t b,
    tilecosim_u64_t c, tilecosim_u64_t result, tilecosim_u64_t result_unknown,
    tilecosim_u64_t flags, tilecosim_u64_t flags_unknown, tilecosim_u64_t cycle);
  import "DPI-C" function int tilecosim_issue_lane(
    int handle, tilecosim_u64_t tag, int unsigned operation, int unsigned source_type,
    int unsigned result_type, int unsigned rounding, int unsigned saturate, tilecosim_u64_t a,
    tilecosim_u64_t b, tilecosim_u64_t c, tilecosim_u64_t cycle);
  import "DPI-C" function int tilecosim_issue_question(
    int handle, tilecosim_u64_t tag, string question, tilecosim_u64_t cycle);
  import "DPI-C" function int tilecosim_answer_lane(
    int handle, tilecosim_u64_t tag, int unsigned lane, tilecosim_u64_t result,
    tilecosim_u64_t result_unknown, tilecosim_u64_t flags, tilecosim_u64_t flags_unknown);
  import "DPI-C" function int tilecosim_issue_tile(
    int handle, tilecosim_u64_t tag, string operation, int unsigned result_type,
    int unsigned rounding, int unsigned saturate, tilecosim_u64_t cycle);
  import "DPI-C" function int tilecosim_operand(
    int handle, tilecosim_u64_t tag, int unsigned index, int unsigned data_type, int unsigned rows,
    int unsigned cols, int unsigned length, tilecosim_bulk_t data);
  import "DPI-C" function int tilecosim_start_vectors(int handle, string request);
  import "DPI-C" function int tilecosim_next_vector(
    int handle, output int unsigned operation, output int unsigned source_type,
    output int unsigned result_type, output int unsigned rounding, output int unsigned saturate,
    output tilecosim_u64_t a, output tilecosim_u64_t b, output tilecosim_u64_t c,
    output tilecosim_u64_t result, output tilecosim_u64_t flags);

  // Stateless
  import "DPI-C" function int tilecosim_convert(
    string options, int unsigned source_type, int unsigned result_type, int unsigned rounding,
    int unsigned saturate, tilecosim_u64_t value, output tilecosim_u64_t result,
    output int unsigned flags);
  import "DPI-C" function int tilecosim_compute(
    string options, string operation, int unsigned data_type, int unsigned rounding,
    int unsigned saturate, tilecosim_u64_t a, tilecosim_u64_t b, tilecosim_u64_t c,
    output tilecosim_u64_t result, output int unsigned flags);
  import "DPI-C" function int tilecosim_eval(string options, string question, output string answer);
  import "DPI-C" function int tilecosim_decode(
    string options, tilecosim_u64_t word, output int unsigned length, output string mnemonic);
  import "DPI-C" function int tilecosim_disassemble(
    string options, tilecosim_u64_t pc, tilecosim_u64_t word, output string text);

  // The +tilecosim_NAME=VALUE plusargs, as option words. SystemVerilog cannot list plusargs, so
  // each name is found letter by letter. That way a misspelt one reaches the library, which
  // refuses it.
  function automatic string tilecosim_plusargs();
    string letters = "abcdefghijklmnopqrstuvwxyz_0123456789-ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    string names[$];
    string words = "";
    names.push_back("");
    while (names.size() > 0) begin
      string name, value;
      int longer = 0;
      name = names.pop_front();
      for (int i = 0; i < letters.len(); i++) begin
        if ($test$plusargs({"tilecosim_", name, letters.substr(i, i)})) begin
          names.push_back({name, letters.substr(i, i)});
          longer++;
        end
      end
      if ($test$plusargs({"tilecosim_", name, "="})) begin
        if ($value$plusargs({"tilecosim_", name, "=%s"}, value) == 0) value = "";
        words = {words, " ", name, "=", tilecosim_quoted(value)};
      end else if (longer == 0 && name != "") begin
        words = {words, " ", name};
      end
    end
    return words;
  endfunction

  // `text` as one option value, whatever it holds.
  function automatic string tilecosim_quoted(string text);
    string quoted = "'";
    for (int i = 0; i < text.len(); i++) begin
      if (text.substr(i, i) == "'") quoted = {quoted, "'\\''"};
      else quoted = {quoted, text.substr(i, i)};
    end
    return {quoted, "'"};
  endfunction

  // The option that gives a checker a subfolder of its own, if it shares `out` with others. `name`
  // is its place in the hierarchy.
  function automatic string tilecosim_instance(string name);
    return {"instance=", tilecosim_quoted(name), " "};
  endfunction

  // The simulation time in seconds, whatever the time unit is.
  function automatic real tilecosim_seconds();
    return $realtime / 1s;
  endfunction

  // A simulator's restart clears this, as it does every variable, but keeps the library loaded.
  bit tilecosim_has_started;

  typedef logic [7:0] tilecosim_bytes_t[];
  typedef byte unsigned tilecosim_two_state_bytes_t[];

  // The class takes arrays and queues of `logic [7:0]`. IEEE 1800 does not assign those from or to
  // arrays of `byte unsigned` or `bit [7:0]`, so these two copy them.
  function automatic tilecosim_bytes_t tilecosim_from_bytes(byte unsigned bytes[]);
    tilecosim_bytes_t copy = new[bytes.size()];
    foreach (bytes[i]) copy[i] = bytes[i];
    return copy;
  endfunction

  // Don't-care bits become 0.
  function automatic tilecosim_two_state_bytes_t tilecosim_to_bytes(logic [7:0] bytes[]);
    tilecosim_two_state_bytes_t copy = new[bytes.size()];
    foreach (bytes[i]) copy[i] = bytes[i];
    return copy;
  endfunction

  // Reports that a monitor holds back, until it knows whether a first reset is still to come.
  // verilator lint_off DECLFILENAME
  virtual class tilecosim_backlog;
    // verilator lint_on DECLFILENAME
    virtual function void deliver();
    endfunction
  endclass

  // The reference for the bench's own instructions. As it stands it adopts the DUT's results. Extend
  // it to check them: read the operands through the backdoor, then call the model's `expect_` methods.
  // verilator lint_off DECLFILENAME
  class tilecosim_reference;
    // verilator lint_on DECLFILENAME
    // Answers for one step, of the selected PE if each is a stream. Returning 0 adopts its results.
    // verilator lint_off UNUSEDSIGNAL
    virtual function bit answer(tilecosim_u64_t tag, string name, tilecosim_u64_t word);
      return 0;
    endfunction
    // verilator lint_on UNUSEDSIGNAL
  endclass

  // One model in lock-step with one DUT. A mismatch or an error ends the simulation, unless a
  // subclass overrides on_mismatch or on_error.
  // verilator lint_off DECLFILENAME
  class tilecosim;
    // verilator lint_on DECLFILENAME
    // The tag of `retire`.
    localparam tilecosim_u64_t RetireTag = '1;

    int handle;
    // Set by a monitor while it holds reports back.
    tilecosim_backlog backlog;
    // If set, `complete` asks it for the answer of each of the bench's own instructions that has none.
    tilecosim_reference own_reference;
    // The PE that the calls are about. The library learns of a change at the next call.
    int unsigned selected_pe = 0;
    local int unsigned library_pe = 0;

    // Plusargs override `options`.
    function new(string options = "", bit use_plusargs = 1);
      int status;
      string words = options;
      if (use_plusargs) begin
        words = tilecosim_plusargs();
        words = {options, words};
      end
      if (!tilecosim_has_started) status = tilecosim_start_simulation();
      tilecosim_has_started = 1;
      status = tilecosim_open(words, handle);
      if (status != TILECOSIM_OK) begin
        words = tilecosim_message();
        $fatal(1, "tilecosim: %s", words);
      end
    endfunction

    // `stopped`: the run has reached its error limit.
    virtual function void on_mismatch(string message, bit stopped);
      $display("%s", message);
      if (stopped) $fatal(1, "tilecosim: the run failed");
    endfunction

    virtual function void on_error(string message);
      $fatal(1, "tilecosim: %s", message);
    endfunction

    // Passes an import's status to on_mismatch or on_error.
    function void check(int status);
      if (status < 0 || status == TILECOSIM_MISMATCH) pass_on_failure(status);
    endfunction

    // Apart from `check`, because simulators construct a function's strings at every call.
    local function void pass_on_failure(int status);
      string message, checking;
      message = tilecosim_message();
      if (status < 0) begin
        on_error(message);
      end else begin
        status = tilecosim_get(handle, "checking", checking);
        on_mismatch(message, checking != "yes");
      end
    endfunction

    // Life

    // Gives the reports that follow this cycle and the present time, for a mismatch to name.
    function void set_time(tilecosim_u64_t cycle);
      set_time_to(cycle, tilecosim_seconds());
    endfunction

    function void set_time_to(tilecosim_u64_t cycle, real seconds);
      int status = tilecosim_set_time(up_to_date(), cycle, seconds);
      check(status);
    endfunction

    function void reset();
      int status = tilecosim_reset(up_to_date());
      check(status);
    endfunction

    function void fail(string message);
      int status = tilecosim_fail(up_to_date(), message);
      check(status);
    endfunction

    function void hang(string message);
      int status = tilecosim_hang(up_to_date(), message);
      check(status);
    endfunction

    // Writes the verdict, and prints the summary.
    function void finish();
      string message, summary;
      int status = tilecosim_finish(up_to_date());
      message = tilecosim_message();
      get("summary", summary);
      $display("tilecosim: %s", summary);
      if (status == TILECOSIM_STOPPED) on_mismatch("tilecosim: the run had failed earlier", 1);
      else if (status == TILECOSIM_MISMATCH) on_mismatch(message, 1);
      else if (status < 0) on_error(message);
    endfunction

    function void close();
      int status = tilecosim_close(up_to_date());
      check(status);
    endfunction

    // The value of "verdict", "steps", "mismatches", "checking", "summary", an option or a setting.
    function void get(string name, output string value);
      int status = tilecosim_get(up_to_date(), name, value);
      check(status);
    endfunction

    // Step, compare and close a tag

    function void step(logic [63:0] tag, logic [63:0] pc, logic [63:0] word,
                       tilecosim_u64_t cycle = 0);
      int status;
      if ($isunknown({tag, pc})) refuse_unknown("the tag or pc of a step");
      if ($isunknown(word)) refuse_unknown("the word of a step");
      status = tilecosim_step(up_to_date(), tag, pc, word, cycle);
      check(status);
    endfunction

    function void step_text(logic [63:0] tag, logic [63:0] pc, string text,
                            tilecosim_u64_t cycle = 0);
      int status;
      if ($isunknown({tag, pc})) refuse_unknown("the tag or pc of a step");
      status = tilecosim_step_text(up_to_date(), tag, pc, text, cycle);
      check(status);
    endfunction

    // All of an in-order scalar retirement. Leave out what the instruction did not do.
    function void retire(logic [63:0] pc, logic [63:0] word, logic reg_valid = 0,
                         logic [31:0] number = 0, logic [63:0] value = 0,
                         logic [63:0] store_address = 0, logic [7:0] store_strobe = 0,
                         logic [63:0] store_data = 0, logic [63:0] flags = 0,
                         tilecosim_u64_t cycle = 0);
      if ($isunknown(reg_valid)) refuse_unknown("reg_valid");
      step(RetireTag, pc, word, cycle);
      if (reg_valid) compare_reg(RetireTag, number, value);
      if (store_strobe !== 0) begin
        compare_beat(RetireTag, TILECOSIM_STORE, store_address, 512'(store_data),
                     64'(store_strobe));
      end
      if (flags !== 0) compare(RetireTag, TILECOSIM_FLAGS, flags);
      complete(RetireTag);
    endfunction

    function void compare_reg(logic [63:0] tag, logic [31:0] number, logic [63:0] value);
      int status;
      tilecosim_u64_t unknown = unknown_bits(value);
      if ($isunknown({tag, number})) refuse_unknown("the tag or number of a register write");
      status = tilecosim_compare_reg(up_to_date(), tag, number, value, unknown);
      check(status);
    endfunction

    // `field` is TILECOSIM_NEXT_PC, _FLAGS, _STATUS, _TRAP or _TRAP_ARGUMENT.
    function void compare(logic [63:0] tag, int field, logic [63:0] value);
      int status;
      tilecosim_u64_t unknown = unknown_bits(value);
      if ($isunknown(tag)) refuse_unknown("the tag of a value");
      status = tilecosim_compare(up_to_date(), tag, field, value, unknown);
      check(status);
    endfunction

    // `channel` is TILECOSIM_TILE, _STORE or _LOAD. Byte i goes to `address + i` if `strobe[i]` is
    // set. For a tile, `address` is a byte offset and `index` says which destination.
    function void compare_beat(logic [63:0] tag, int channel, logic [63:0] address,
                               logic [511:0] data, logic [63:0] strobe = '1,
                               int unsigned index = 0);
      int status;
      tilecosim_beat_t unknown = '0;
      if ($isunknown(data)) unknown = ~(tilecosim_beat_t'(data) | tilecosim_beat_t'(~data));
      if ($isunknown({tag, address, strobe})) begin
        refuse_unknown("the tag, address or strobe of a beat");
      end
      status = tilecosim_compare_beat(up_to_date(), tag, channel, index, address, strobe, data, unknown);
      check(status);
    endfunction

    // Any number of consecutive bytes.
    function void compare_bytes(tilecosim_u64_t tag, int channel, tilecosim_u64_t address,
                                logic [7:0] bytes[], int unsigned index = 0);
      for (int first = 0; first < bytes.size(); first += TILECOSIM_BULK_BYTES) begin
        int status;
        int length = piece(bytes.size(), first);
        tilecosim_bulk_t data = '0, inverse = '1;
        for (int i = 0; i < length; i++) begin
          data[8*i+:8] = bytes[first+i];
          inverse[8*i+:8] = ~bytes[first+i];
        end
        status = tilecosim_compare_bulk(
            up_to_date(), tag, channel, index, address + 64'(first), length, data, ~(data | inverse));
        check(status);
      end
    endfunction

    function void complete(logic [63:0] tag);
      int status;
      if ($isunknown(tag)) refuse_unknown("a completed tag");
      if (own_reference != null) ask_reference(tag);
      status = tilecosim_complete(up_to_date(), tag);
      check(status);
    endfunction

    function void cancel(logic [63:0] tag);
      int status;
      if ($isunknown(tag)) refuse_unknown("a cancelled tag");
      status = tilecosim_cancel(up_to_date(), tag);
      check(status);
    endfunction

    // Several PEs, other masters and replays

    function void select_pe(int unsigned pe);
      selected_pe = pe;
    endfunction

    // Another master writes byte i to `address + i` if `strobe[i]` is set. X bits become don't-cares.
    function void outside_write(logic [63:0] address, logic [511:0] data, logic [63:0] strobe = '1);
      int status;
      tilecosim_beat_t unknown = '0;
      if ($isunknown(data)) unknown = ~(tilecosim_beat_t'(data) | tilecosim_beat_t'(~data));
      if ($isunknown({address, strobe})) refuse_unknown("the address or strobe of an outside write");
      status = tilecosim_outside_write(up_to_date(), address, strobe, data, unknown);
      check(status);
    endfunction

    function void issue(logic [63:0] tag);
      int status;
      if ($isunknown(tag)) refuse_unknown("an issued tag");
      status = tilecosim_issue(up_to_date(), tag);
      check(status);
    endfunction

    function void replay(logic [63:0] tag);
      int status;
      if ($isunknown(tag)) refuse_unknown("a replayed tag");
      status = tilecosim_replay(up_to_date(), tag);
      check(status);
    endfunction

    // The bench's own instructions. X bits in what it expects are don't-cares.

    // The words of `length` bytes for which `(word & mask) == bits`.
    function void declare_word(tilecosim_u64_t bits, tilecosim_u64_t mask, string name,
                               int unsigned length = 4);
      int status = tilecosim_declare_word(up_to_date(), bits, mask, name, length);
      check(status);
    endfunction

    // `unit` is "tepl", "tlsu" or "cube". `like` may name a standard operation with the same shapes.
    function void declare_tile_operation(string unit, int unsigned code, string name,
                                         string like = "");
      int status = tilecosim_declare_tile_operation(up_to_date(), unit, code, name, like);
      check(status);
    endfunction

    function void expect_reg(tilecosim_u64_t tag, int unsigned number, logic [63:0] value);
      tilecosim_u64_t unknown = unknown_bits(value);
      int status = tilecosim_expect_reg(up_to_date(), tag, number, value, unknown);
      check(status);
    endfunction

    function void expect_value(tilecosim_u64_t tag, int field, logic [63:0] value);
      tilecosim_u64_t unknown = unknown_bits(value);
      int status = tilecosim_expect_value(up_to_date(), tag, field, value, unknown);
      check(status);
    endfunction

    function void expect_bytes(tilecosim_u64_t tag, int channel, tilecosim_u64_t address,
                               logic [7:0] bytes[], int unsigned index = 0);
      for (int first = 0; first < bytes.size(); first += TILECOSIM_BULK_BYTES) begin
        int status;
        int length = piece(bytes.size(), first);
        tilecosim_bulk_t data = '0, inverse = '1;
        for (int i = 0; i < length; i++) begin
          data[8*i+:8] = bytes[first+i];
          inverse[8*i+:8] = ~bytes[first+i];
        end
        status = tilecosim_expect_bulk(
            up_to_date(), tag, channel, index, address + 64'(first), length, data, ~(data | inverse));
        check(status);
      end
    endfunction

    function void adopt(tilecosim_u64_t tag);
      int status = tilecosim_adopt(up_to_date(), tag);
      check(status);
    endfunction

    // Predict. Don't-care bits are set in `unknown`.

    function void predict(tilecosim_u64_t tag, int field, output bit present,
                          output tilecosim_u64_t value, output tilecosim_u64_t unknown);
      int status = tilecosim_predict(up_to_date(), tag, field, value, unknown);
      present = status == TILECOSIM_OK;
      check(status);
    endfunction

    function void predict_reg(tilecosim_u64_t tag, int unsigned nth, output bit present,
                              output int unsigned number, output tilecosim_u64_t value,
                              output tilecosim_u64_t unknown);
      int status = tilecosim_predict_reg(up_to_date(), tag, nth, number, value, unknown);
      present = status == TILECOSIM_OK;
      check(status);
    endfunction

    // Each expected byte of a channel by address, with its don't-care bits above it.
    function void predict_bytes(tilecosim_u64_t tag, int channel,
                                output bit [15:0] bytes[tilecosim_u64_t],
                                input int unsigned index = 0);
      int status = TILECOSIM_OK;
      bytes.delete();
      for (int nth = 0; status == TILECOSIM_OK; nth++) begin
        tilecosim_u64_t address;
        int unsigned length;
        tilecosim_bulk_t data, unknown;
        status = tilecosim_predict_bulk(
            up_to_date(), tag, channel, index, nth, address, length, data, unknown);
        for (int i = 0; i < length; i++) bytes[address+64'(i)] = {unknown[8*i+:8], data[8*i+:8]};
      end
      check(status);
    endfunction

    // A bare unit. Leave `flags` out if it has none.

    // One result of a conversion.
    function void check_convert(logic [31:0] source_type, logic [31:0] result_type,
                                logic [31:0] rounding, logic saturate, logic [63:0] value,
                                logic [63:0] result, logic [63:0] flags = 64'(TILECOSIM_NO_FLAGS),
                                tilecosim_u64_t cycle = 0);
      check_lane(TILECOSIM_CVT, source_type, result_type, rounding, saturate, value, 0, 0, result,
                 flags, cycle);
    endfunction

    // One result of any operation. Those that it does not take of `b` and `c` are ignored.
    function void check_lane(logic [31:0] operation, logic [31:0] source_type,
                             logic [31:0] result_type, logic [31:0] rounding, logic saturate,
                             logic [63:0] a, logic [63:0] b, logic [63:0] c, logic [63:0] result,
                             logic [63:0] flags = 64'(TILECOSIM_NO_FLAGS),
                             tilecosim_u64_t cycle = 0);
      int status;
      tilecosim_u64_t result_unknown = unknown_bits(result);
      tilecosim_u64_t flags_unknown = unknown_bits(flags);
      require_known_lane(operation, {source_type, result_type, rounding, saturate}, a, b, c);
      status = tilecosim_check_lane(
          up_to_date(), operation, source_type, result_type, rounding, 32'(saturate), a, b, c,
          result, result_unknown, flags, flags_unknown, cycle);
      check(status);
    endfunction

    // A lane goes in. Further calls with this tag and cycle add lanes 1, 2 and so on. Give each to
    // `answer_lane`, then `complete` the tag.
    function void issue_lane(logic [63:0] tag, logic [31:0] operation, logic [31:0] source_type,
                             logic [31:0] result_type, logic [31:0] rounding, logic saturate,
                             logic [63:0] a, logic [63:0] b = 0, logic [63:0] c = 0,
                             tilecosim_u64_t cycle = 0);
      int status;
      if ($isunknown(tag)) refuse_unknown("the tag of a lane");
      require_known_lane(operation, {source_type, result_type, rounding, saturate}, a, b, c);
      status = tilecosim_issue_lane(up_to_date(), tag, operation, source_type, result_type,
                                    rounding, 32'(saturate), a, b, c, cycle);
      check(status);
    endfunction

    // The same for any question of `tilecosim eval`.
    function void issue_question(logic [63:0] tag, string question, tilecosim_u64_t cycle = 0);
      int status;
      if ($isunknown(tag)) refuse_unknown("the tag of a lane");
      status = tilecosim_issue_question(up_to_date(), tag, question, cycle);
      check(status);
    endfunction

    function void answer_lane(logic [63:0] tag, int unsigned lane, logic [63:0] result,
                              logic [63:0] flags = 64'(TILECOSIM_NO_FLAGS));
      int status;
      tilecosim_u64_t result_unknown = unknown_bits(result);
      tilecosim_u64_t flags_unknown = unknown_bits(flags);
      if ($isunknown(tag)) refuse_unknown("the tag of an answer");
      status = tilecosim_answer_lane(
          up_to_date(), tag, lane, result, result_unknown, flags, flags_unknown);
      check(status);
    endfunction

    // A whole tile operation goes in. Give each `operand`, then the result by rows to
    // `compare_bytes` or `compare_beat` on TILECOSIM_TILE, then `complete` the tag.
    function void issue_tile(logic [63:0] tag, string operation,
                             int unsigned result_type = TILECOSIM_DEFAULT_TYPE,
                             int unsigned rounding = TILECOSIM_DEFAULT_ROUNDING, bit saturate = 0,
                             tilecosim_u64_t cycle = 0);
      int status;
      if ($isunknown(tag)) refuse_unknown("the tag of a tile operation");
      status = tilecosim_issue_tile(
          up_to_date(), tag, operation, result_type, rounding, 32'(saturate), cycle);
      check(status);
    endfunction

    function void operand(tilecosim_u64_t tag, int unsigned index, int unsigned data_type,
                          int unsigned rows, int unsigned cols, logic [7:0] bytes[]);
      for (int first = 0; first < bytes.size(); first += TILECOSIM_BULK_BYTES) begin
        int status;
        int length = piece(bytes.size(), first);
        tilecosim_bulk_t data = '0;
        for (int i = 0; i < length; i++) begin
          if ($isunknown(bytes[first+i])) refuse_unknown("an operand");
          data[8*i+:8] = bytes[first+i];
        end
        status = tilecosim_operand(up_to_date(), tag, index, data_type, rows, cols, length, data);
        check(status);
      end
    endfunction

    // `request` is, for example, "ops=cvt:FP32:FP16,fma:FP32 roundings=RNE,RTZ sat=no".
    function void start_vectors(string request);
      int status = tilecosim_start_vectors(handle, request);
      check(status);
    endfunction

    // `present` is 0 after the last vector.
    function void next_vector(output bit present, output tilecosim_vector_t stimulus);
      int unsigned operation, source_type, result_type, rounding, saturate;
      tilecosim_u64_t a, b, c, result, flags;
      int status = tilecosim_next_vector(
          handle, operation, source_type, result_type, rounding, saturate, a, b, c, result, flags);
      present = status == TILECOSIM_OK;
      stimulus = {
        saturate != 0, operation, source_type, result_type, rounding, a, b, c, result, flags
      };
      check(status);
    endfunction

    local function void require_known_lane(logic [31:0] operation, logic [96:0] controls,
                                           logic [63:0] a, logic [63:0] b, logic [63:0] c);
      bit takes_b = operation != TILECOSIM_CVT && operation != TILECOSIM_SQRT &&
                    operation < TILECOSIM_EXP;
      bit takes_c = operation == TILECOSIM_FMA;
      if ($isunknown({operation, controls})) refuse_unknown("the operation, types or mode of a lane");
      if ($isunknown({a, takes_b ? b : 64'b0, takes_c ? c : 64'b0})) refuse_unknown("an operand");
    endfunction

    // Backdoor

    // `format` is "elf", "asm", "readmemh" or "raw", or empty to go by the file. The last two are
    // placed at `address`.
    function void load(string path, string format = "", tilecosim_u64_t address = 0);
      int status = tilecosim_load(up_to_date(), path, format, address);
      check(status);
    endfunction

    // X and Z bits become don't-cares.
    function void write_memory(tilecosim_u64_t address, logic [7:0] bytes[]);
      write_bytes("", address, bytes);
    endfunction

    // Don't-care bits read as X.
    function void read_memory(tilecosim_u64_t address, int length, output logic [7:0] bytes[]);
      read_bytes("", address, length, bytes);
    endfunction

    function void write_reg(string name, logic [63:0] value);
      int status;
      if ($isunknown(value)) on_error({"X or Z in the value for ", name, ", which must be known"});
      status = tilecosim_write_reg(up_to_date(), name, value);
      check(status);
    endfunction

    function void read_reg(string name, output tilecosim_u64_t value);
      int status = tilecosim_read_reg(up_to_date(), name, value);
      check(status);
    endfunction

    // `shape` is, for example, "type=FP16 rows=16 cols=16".
    function void create_tile(string name, string shape);
      int status = tilecosim_create_tile(up_to_date(), name, shape);
      check(status);
    endfunction

    function void write_tile(string name, logic [7:0] bytes[]);
      write_bytes(name, 0, bytes);
    endfunction

    // Makes `bytes` the whole tile. Don't-care bits read as X.
    function void read_tile(string name, output logic [7:0] bytes[]);
      int unsigned size;
      int status = tilecosim_tile_size(up_to_date(), name, size);
      check(status);
      read_bytes(name, 0, size, bytes);
    endfunction

    function void volatile_memory(tilecosim_u64_t first, tilecosim_u64_t last);
      int status = tilecosim_volatile_memory(up_to_date(), first, last);
      check(status);
    endfunction

    function void volatile_reg(string name);
      int status = tilecosim_volatile_reg(up_to_date(), name);
      check(status);
    endfunction

    function void inject_trap(tilecosim_u64_t cause, tilecosim_u64_t argument = 0);
      int status = tilecosim_inject_trap(up_to_date(), cause, argument);
      check(status);
    endfunction

    // The handle, once the model has had every report that came before this call.
    local function int up_to_date();
      if (backlog != null) backlog.deliver();
      if (library_pe != selected_pe) begin
        int status = tilecosim_select_pe(handle, selected_pe);
        library_pe = selected_pe;
        check(status);
      end
      return handle;
    endfunction

    // Gets an answer for `tag`, after one for each older instruction that it may depend on.
    local function void ask_reference(tilecosim_u64_t tag);
      tilecosim_u64_t oldest, word, asked = 0;
      string name;
      bit has_asked = 0, has_answered;
      int status = tilecosim_unanswered(up_to_date(), tag, oldest, name, word);
      // A reference that claims to answer and does not is asked only once.
      while (status == TILECOSIM_OK && !(has_asked && oldest == asked)) begin
        has_asked = 1;
        asked = oldest;
        has_answered = own_reference.answer(oldest, name, word);
        if (!has_answered) adopt(oldest);
        status = tilecosim_unanswered(up_to_date(), tag, oldest, name, word);
      end
      check(status);
    endfunction

    // Memory, or the tile that `name` gives.
    local function void write_bytes(string name, tilecosim_u64_t address,
                                    logic [7:0] bytes[]);
      for (int first = 0; first < bytes.size(); first += TILECOSIM_BULK_BYTES) begin
        int status;
        int length = piece(bytes.size(), first);
        tilecosim_bulk_t data = '0, inverse = '1;
        for (int i = 0; i < length; i++) begin
          data[8*i+:8] = bytes[first+i];
          inverse[8*i+:8] = ~bytes[first+i];
        end
        status = tilecosim_write_bytes(
            up_to_date(), name, address + 64'(first), 64'(length), data, ~(data | inverse));
        check(status);
      end
    endfunction

    local function void read_bytes(string name, tilecosim_u64_t address, int size,
                                   output logic [7:0] bytes[]);
      bytes = new[size];
      for (int first = 0; first < size; first += TILECOSIM_BULK_BYTES) begin
        int status;
        int length = piece(size, first);
        tilecosim_u64_t at = address + 64'(first);
        tilecosim_bulk_t data, unknown;
        status = tilecosim_read_bytes(up_to_date(), name, at, 64'(length), data, unknown);
        check(status);
        for (int i = 0; i < length; i++) bytes[first+i] = data[8*i+:8] ^ (unknown[8*i+:8] & 8'hxx);
      end
    endfunction

    local function int piece(int size, int first);
      return size - first < TILECOSIM_BULK_BYTES ? size - first : TILECOSIM_BULK_BYTES;
    endfunction

    // A cast to two states turns X and Z into 0, so only they are 0 in both a value and its inverse.
    local function tilecosim_u64_t unknown_bits(logic [63:0] value);
      return ~(tilecosim_u64_t'(value) | tilecosim_u64_t'(~value));
    endfunction

    local function void refuse_unknown(string what);
      fail({"X or Z in ", what});
    endfunction
  endclass

endpackage
