// What tilecosim_if_pkg offers, under names that all start with `tilecosim`. Import this package in
// its place if your bench has a `step` or a `Tile` of its own.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
package tilecosim_prefixed_pkg;
  // verilator lint_on TIMESCALEMOD

  // These have the prefix already.
  import tilecosim_if_pkg::tilecosim_start_t, tilecosim_if_pkg::tilecosim_if_start;
  import tilecosim_if_pkg::tilecosim_outside_write_t, tilecosim_if_pkg::tilecosim_if_outside_write;
  import tilecosim_if_pkg::tilecosim_interrupt_t, tilecosim_if_pkg::tilecosim_if_interrupt;
  export *::*;

  typedef tilecosim_if_pkg::step_t tilecosim_step_t;
  typedef tilecosim_if_pkg::value_t tilecosim_value_t;
  typedef tilecosim_if_pkg::value_e tilecosim_value_e;
  typedef tilecosim_if_pkg::beat_t tilecosim_data_t;
  typedef tilecosim_if_pkg::beat_e tilecosim_data_e;
  typedef tilecosim_if_pkg::close_t tilecosim_close_t;

  // verilator lint_off UNUSEDPARAM
  localparam tilecosim_value_e TilecosimReg = tilecosim_if_pkg::Reg;
  localparam tilecosim_value_e TilecosimNextPc = tilecosim_if_pkg::NextPc;
  localparam tilecosim_value_e TilecosimFlags = tilecosim_if_pkg::Flags;
  localparam tilecosim_value_e TilecosimStatus = tilecosim_if_pkg::Status;
  localparam tilecosim_value_e TilecosimTrap = tilecosim_if_pkg::Trap;
  localparam tilecosim_value_e TilecosimTrapArgument = tilecosim_if_pkg::TrapArgument;
  localparam tilecosim_data_e TilecosimTile = tilecosim_if_pkg::Tile;
  localparam tilecosim_data_e TilecosimStore = tilecosim_if_pkg::Store;
  localparam tilecosim_data_e TilecosimLoad = tilecosim_if_pkg::Load;
  // verilator lint_on UNUSEDPARAM

  function automatic tilecosim_step_t tilecosim_if_step(
      logic valid, logic [63:0] tag, logic [63:0] pc, logic [63:0] word = '0);
    return tilecosim_if_pkg::step(valid, tag, pc, word);
  endfunction

  function automatic tilecosim_value_t tilecosim_if_value(
      logic valid, logic [63:0] tag, tilecosim_value_e kind, logic [63:0] data);
    return tilecosim_if_pkg::value(valid, tag, kind, data);
  endfunction

  function automatic tilecosim_value_t tilecosim_if_reg_write(
      logic valid, logic [63:0] tag, logic [31:0] index, logic [63:0] data);
    return tilecosim_if_pkg::reg_write(valid, tag, index, data);
  endfunction

  function automatic tilecosim_data_t tilecosim_if_beat(
      logic valid, logic [63:0] tag, tilecosim_data_e kind, logic [63:0] address,
      logic [511:0] data, logic [63:0] strobe, logic [31:0] index = '0);
    return tilecosim_if_pkg::beat(valid, tag, kind, address, data, strobe, index);
  endfunction

  function automatic tilecosim_close_t tilecosim_if_complete(
      logic valid, logic [63:0] tag);
    return tilecosim_if_pkg::complete(valid, tag);
  endfunction

  function automatic tilecosim_close_t tilecosim_if_cancel(
      logic valid, logic [63:0] tag);
    return tilecosim_if_pkg::cancel(valid, tag);
  endfunction

endpackage
