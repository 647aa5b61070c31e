// What a DUT can report in one cycle on a channel of tilecosim_if. Each type has functions that
// build it. Every field below `valid` is a whole number of words, which simulators copy fastest.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
package tilecosim_if_pkg;
  // verilator lint_on TIMESCALEMOD

  // An instruction retires.
  typedef struct packed {
    logic        valid;
    logic [63:0] tag;
    logic [63:0] pc;
    logic [63:0] word;
  } step_t;

  function automatic step_t step(logic valid, logic [63:0] tag, logic [63:0] pc,
                                 logic [63:0] word = '0);
    return {valid, tag, pc, word};
  endfunction

  typedef enum int {
    Reg          = 0,
    NextPc       = tilecosim_pkg::TILECOSIM_NEXT_PC,
    Flags        = tilecosim_pkg::TILECOSIM_FLAGS,
    Status       = tilecosim_pkg::TILECOSIM_STATUS,
    Trap         = tilecosim_pkg::TILECOSIM_TRAP,
    TrapArgument = tilecosim_pkg::TILECOSIM_TRAP_ARGUMENT
  } value_e;

  // One result of an instruction.
  typedef struct packed {
    logic        valid;
    logic [63:0] tag;
    value_e      kind;
    logic [31:0] index;  // the register's number
    logic [63:0] data;
  } value_t;

  function automatic value_t value(logic valid, logic [63:0] tag, value_e kind, logic [63:0] data);
    return {valid, tag, kind, 32'b0, data};
  endfunction

  function automatic value_t reg_write(logic valid, logic [63:0] tag, logic [31:0] index,
                                       logic [63:0] data);
    return {valid, tag, Reg, index, data};
  endfunction

  typedef enum int {
    Tile  = tilecosim_pkg::TILECOSIM_TILE,
    Store = tilecosim_pkg::TILECOSIM_STORE,
    Load  = tilecosim_pkg::TILECOSIM_LOAD
  } beat_e;

  // Up to 64 bytes of an instruction's data. Byte i goes to `address + i` if `strobe[i]` is set.
  typedef struct packed {
    logic         valid;
    logic [63:0]  tag;
    beat_e        kind;
    logic [31:0]  index;    // which of the block's destination tiles
    logic [63:0]  address;  // for a tile, the byte offset in it
    logic [511:0] data;
    logic [63:0]  strobe;
  } beat_t;

  function automatic beat_t beat(logic valid, logic [63:0] tag, beat_e kind, logic [63:0] address,
                                 logic [511:0] data, logic [63:0] strobe, logic [31:0] index = '0);
    return {valid, tag, kind, index, address, data, strobe};
  endfunction

  // A tag has delivered everything, or was squashed.
  typedef struct packed {
    logic        valid;
    logic        squashed;
    logic [63:0] tag;
  } close_t;

  function automatic close_t complete(logic valid, logic [63:0] tag);
    return {valid, 1'b0, tag};
  endfunction

  function automatic close_t cancel(logic valid, logic [63:0] tag);
    return {valid, 1'b1, tag};
  endfunction

  // Hands reports to the model, counts cycles, and watches for a hang. tilecosim_checker and the UVM
  // scoreboard are both built on it.
  // verilator lint_off DECLFILENAME
  class tilecosim_feed;
    // verilator lint_on DECLFILENAME
    local tilecosim_pkg::tilecosim cosim;
    local longint unsigned hang_cycles, cycle = 0, last_progress = 0;
    local bit was_running = 0, finished = 0;

    function new(tilecosim_pkg::tilecosim model);
      string limit = "";
      cosim = model;
      model.get("hang_cycles", limit);
      if ($sscanf(limit, "%d", hang_cycles) != 1) hang_cycles = 0;
    endfunction

    // With `text`, the word is not used.
    function void put_step(step_t item, string text = "");
      if (item.valid !== 1'b1) refuse("the valid of a step");
      else if (text.len() == 0) cosim.step(item.tag, item.pc, item.word, cycle);
      else cosim.step_text(item.tag, item.pc, text, cycle);
      last_progress = cycle;
    endfunction

    function void put_value(value_t item);
      if (item.valid !== 1'b1) refuse("the valid of a value");
      else if (item.kind == Reg) cosim.compare_reg(item.tag, item.index, item.data);
      else cosim.compare(item.tag, item.kind, item.data);
    endfunction

    function void put_beat(beat_t item);
      if (item.valid !== 1'b1 || $isunknown(item.index)) refuse("the valid or index of a beat");
      else cosim.compare_beat(item.tag, item.kind, item.address, item.data, item.strobe, item.index);
    endfunction

    function void put_close(close_t item);
      if (item.valid !== 1'b1 || $isunknown(item.squashed)) refuse("the valid of a close");
      else if (item.squashed) cosim.cancel(item.tag);
      else cosim.complete(item.tag);
      last_progress = cycle;
    endfunction

    // Ends a clock cycle.
    function void tick(logic rst_n);
      if (finished) return;
      if (rst_n !== 1'b1) begin
        if (was_running && rst_n !== 1'b0) refuse("the reset");
        if (was_running) cosim.reset();
        last_progress = cycle;
      end else if (hang_cycles != 0 && cycle - last_progress == hang_cycles) begin
        cosim.hang($sformatf("nothing has retired or closed for %0d cycles", hang_cycles));
      end
      was_running = rst_n === 1'b1;
      cycle++;
    endfunction

    function void finish();
      if (finished) return;
      finished = 1;
      cosim.finish();
    endfunction

    // Data may hold X, which the model judges. Control may not.
    local function void refuse(string what);
      cosim.fail($sformatf("X or Z in %s, in cycle %0d", what, cycle));
    endfunction
  endclass

endpackage
