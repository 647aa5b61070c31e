// What a DUT can report in one cycle on a channel of tilecosim_if. Each type has functions that
// build it. Every field below `valid` is a whole number of words, which simulators copy fastest.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
package tilecosim_if_pkg;
  // verilator lint_on TIMESCALEMOD
  import tilecosim_pkg::tilecosim_backlog;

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

  // The three types below have two states, so that a bench may leave their channels undriven.

  // An instruction begins to execute, for the first time or again.
  typedef struct packed {
    bit        valid;
    bit [31:0] pe;
    bit [63:0] tag;
  } tilecosim_start_t;

  function automatic tilecosim_start_t tilecosim_if_start(bit valid, bit [63:0] tag,
                                                          bit [31:0] pe = '0);
    return {valid, pe, tag};
  endfunction

  // Another master writes memory. Byte i goes to `address + i` if `strobe[i]` is set.
  typedef struct packed {
    bit         valid;
    bit [63:0]  address;
    bit [511:0] data;
    bit [63:0]  strobe;
  } tilecosim_outside_write_t;

  function automatic tilecosim_outside_write_t tilecosim_if_outside_write(
      bit valid, bit [63:0] address, bit [511:0] data, bit [63:0] strobe);
    return {valid, address, data, strobe};
  endfunction

  // The DUT takes an interrupt, or another trap that the model cannot predict, before its next step.
  typedef struct packed {
    bit        valid;
    bit [31:0] pe;
    bit [63:0] cause;
    bit [63:0] argument;
  } tilecosim_interrupt_t;

  function automatic tilecosim_interrupt_t tilecosim_if_interrupt(
      bit valid, bit [63:0] cause, bit [63:0] argument = '0, bit [31:0] pe = '0);
    return {valid, pe, cause, argument};
  endfunction

  // How long a monitor waits for the first reset, by default.
  localparam int unsigned TilecosimFirstResetCycles = 256;

  // A report from before the first reset. The widest type of report fits in `bits`.
  // verilator lint_off DECLFILENAME
  class tilecosim_held_report;
    // Lint does not see a class's members being used from outside it.
    // verilator lint_off UNUSEDSIGNAL
    int channel;
    int unsigned pe;
    logic [$bits(beat_t)-1:0] bits;
    string text;
    longint unsigned cycle;
    bit [63:0] seconds;  // a real: Verilator 5.006 cannot build a class that has one
    // verilator lint_on UNUSEDSIGNAL
  endclass

  // Hands reports to the model, counts cycles, follows the reset, and watches for a hang.
  // tilecosim_checker and the UVM scoreboard are both built on it.
  //
  // Until its first reset a DUT may report anything, but some benches never reset it. So the
  // reports of the first `first_reset_cycles` are held back. A reset discards them. Without one
  // they are checked, as they are before any other call of the model.
  class tilecosim_feed extends tilecosim_backlog;
    // verilator lint_on DECLFILENAME
    localparam int StepChannel = 0, ValueChannel = 1, BeatChannel = 2, CloseChannel = 3;
    localparam int IssueChannel = 4, ReplayChannel = 5, OutsideChannel = 6, InterruptChannel = 7;

    local tilecosim_pkg::tilecosim cosim;
    local longint unsigned hang_cycles, first_reset_cycles, cycle = 0, last_progress = 0;
    local bit awaits_first_reset, was_running = 0, finished = 0;
    local tilecosim_held_report held[$];
    // When the model was last given the time.
    local bit [63:0] told_at = '1;

    function new(tilecosim_pkg::tilecosim model,
                 int unsigned wait_cycles = TilecosimFirstResetCycles);
      string limit = "";
      super.new();
      cosim = model;
      first_reset_cycles = 64'(wait_cycles);
      awaits_first_reset = wait_cycles != 0;
      model.get("hang_cycles", limit);
      if ($sscanf(limit, "%d", hang_cycles) != 1) hang_cycles = 0;
    endfunction

    // Each of these leaves the model's selected PE as it was. With `text`, the word is not used.
    function void put_step(step_t item, string text = "", int unsigned pe = 0);
      int unsigned outer = enter(pe);
      if (awaits_first_reset) hold(StepChannel, $bits(beat_t)'(item), text);
      else if (item.valid !== 1'b1) refuse("the valid of a step");
      else if (text.len() == 0) cosim.step(item.tag, item.pc, item.word, cycle);
      else cosim.step_text(item.tag, item.pc, text, cycle);
      last_progress = cycle;
      cosim.selected_pe = outer;
    endfunction

    function void put_value(value_t item, int unsigned pe = 0);
      int unsigned outer = enter(pe);
      if (awaits_first_reset) hold(ValueChannel, $bits(beat_t)'(item));
      else if (item.valid !== 1'b1) refuse("the valid of a value");
      else if (item.kind == Reg) cosim.compare_reg(item.tag, item.index, item.data);
      else cosim.compare(item.tag, item.kind, item.data);
      cosim.selected_pe = outer;
    endfunction

    function void put_beat(beat_t item, int unsigned pe = 0);
      int unsigned outer = enter(pe);
      if (awaits_first_reset) hold(BeatChannel, item);
      else if (item.valid !== 1'b1 || $isunknown(item.index)) refuse("the valid or index of a beat");
      else cosim.compare_beat(item.tag, item.kind, item.address, item.data, item.strobe, item.index);
      cosim.selected_pe = outer;
    endfunction

    function void put_close(close_t item, int unsigned pe = 0);
      int unsigned outer = enter(pe);
      if (awaits_first_reset) hold(CloseChannel, $bits(beat_t)'(item));
      else if (item.valid !== 1'b1 || $isunknown(item.squashed)) refuse("the valid of a close");
      else if (item.squashed) cosim.cancel(item.tag);
      else cosim.complete(item.tag);
      last_progress = cycle;
      cosim.selected_pe = outer;
    endfunction

    function void put_issue(tilecosim_start_t item);
      int unsigned outer = enter(item.pe);
      if (awaits_first_reset) hold(IssueChannel, $bits(beat_t)'(item));
      else cosim.issue(item.tag);
      cosim.selected_pe = outer;
    endfunction

    function void put_replay(tilecosim_start_t item);
      int unsigned outer = enter(item.pe);
      if (awaits_first_reset) hold(ReplayChannel, $bits(beat_t)'(item));
      else cosim.replay(item.tag);
      cosim.selected_pe = outer;
    endfunction

    function void put_outside_write(tilecosim_outside_write_t item);
      tell_time();
      if (awaits_first_reset) hold(OutsideChannel, $bits(beat_t)'(item));
      else cosim.outside_write(item.address, item.data, item.strobe);
    endfunction

    function void put_interrupt(tilecosim_interrupt_t item);
      int unsigned outer = enter(item.pe);
      if (awaits_first_reset) hold(InterruptChannel, $bits(beat_t)'(item));
      else cosim.inject_trap(item.cause, item.argument);
      cosim.selected_pe = outer;
    endfunction

    // Ends a clock cycle.
    function void tick(logic rst_n);
      if (finished) return;
      if (rst_n !== 1'b1) begin
        enter_reset(rst_n);
      end else begin
        was_running = 1;
        if (awaits_first_reset && cycle >= first_reset_cycles) deliver();
        if (hang_cycles != 0 && cycle - last_progress == hang_cycles) begin
          tell_time();
          cosim.hang($sformatf("nothing has retired or closed for %0d cycles", hang_cycles));
        end
      end
      cycle++;
    endfunction

    // The reset is 0, X or Z, at a clock edge or between two.
    function void enter_reset(logic rst_n);
      if (finished) return;
      if (awaits_first_reset) begin
        if (rst_n === 1'b0) discard_held();
        else if (was_running) refuse("the reset");
      end else if (was_running) begin
        if (rst_n !== 1'b0) refuse("the reset");
        cosim.reset();
      end
      was_running   = 0;
      last_progress = cycle;
    endfunction

    // The reset has risen. That may be all that is seen of a reset which began at time 0.
    function void leave_reset();
      if (held.size() == 0) awaits_first_reset = 0;
    endfunction

    // Stops waiting for a first reset, and checks what was held back.
    virtual function void deliver();
      longint unsigned now = cycle;
      awaits_first_reset = 0;
      cosim.backlog = null;
      told_at = $realtobits($realtime);
      while (held.size() != 0) begin
        tilecosim_held_report report;
        report = held.pop_front();
        cycle  = report.cycle;
        cosim.set_time_to(cycle, $bitstoreal(report.seconds));
        case (report.channel)
          StepChannel:      put_step($bits(step_t)'(report.bits), report.text, report.pe);
          ValueChannel:     put_value($bits(value_t)'(report.bits), report.pe);
          BeatChannel:      put_beat(report.bits, report.pe);
          CloseChannel:     put_close($bits(close_t)'(report.bits), report.pe);
          IssueChannel:     put_issue($bits(tilecosim_start_t)'(report.bits));
          ReplayChannel:    put_replay($bits(tilecosim_start_t)'(report.bits));
          InterruptChannel: put_interrupt($bits(tilecosim_interrupt_t)'(report.bits));
          default:          put_outside_write($bits(tilecosim_outside_write_t)'(report.bits));
        endcase
      end
      cycle = now;
      cosim.set_time(cycle);
    endfunction

    function void finish();
      if (finished) return;
      finished = 1;
      tell_time();
      cosim.finish();
    endfunction

    // Begins a report about one PE, and returns the PE that was selected.
    local function int unsigned enter(int unsigned pe);
      int unsigned outer = cosim.selected_pe;
      cosim.selected_pe = pe;
      tell_time();
      return outer;
    endfunction

    local function void tell_time();
      if (awaits_first_reset || $realtobits($realtime) == told_at) return;
      told_at = $realtobits($realtime);
      cosim.set_time(cycle);
    endfunction

    local function void hold(int channel, logic [$bits(beat_t)-1:0] bits, string text = "");
      tilecosim_held_report report = new;
      report.channel = channel;
      report.pe = cosim.selected_pe;
      report.bits = bits;
      report.text = text;
      report.cycle = cycle;
      report.seconds = $realtobits(tilecosim_pkg::tilecosim_seconds());
      held.push_back(report);
      cosim.backlog = this;
    endfunction

    local function void discard_held();
      if (held.size() != 0) begin
        $display("tilecosim: %0d reports from before the first reset were not checked", held.size());
      end
      held.delete();
      awaits_first_reset = 0;
      cosim.backlog = null;
    endfunction

    // Data may hold X, which the model judges. Control may not.
    local function void refuse(string what);
      cosim.fail($sformatf("X or Z in %s, in cycle %0d", what, cycle));
    endfunction
  endclass

endpackage
