// The channels on which a DUT reports to tilecosim_checker or to the UVM monitor. Drive every
// step, value, beat and close: `'0` leaves it idle. The others may be left undriven.
//
// They are sampled at the rising clock edge, in the order in which they are declared, lowest index
// first. So one instruction can retire, deliver its results and close in a single cycle.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
interface tilecosim_if #(
  // verilator lint_on TIMESCALEMOD
  parameter int Steps         = 1,
  parameter int Values        = 1,
  parameter int Beats         = 1,
  parameter int Closes        = 1,
  parameter int Issues        = 1,
  parameter int Replays       = 1,
  parameter int OutsideWrites = 1,
  parameter int Interrupts    = 1
) (
  // Lint does not see the reads of a virtual interface.
  // verilator lint_off UNUSEDSIGNAL
  input logic clk,
  input logic rst_n
);

  // verilator lint_off UNDRIVEN
  tilecosim_if_pkg::tilecosim_start_t         issues[Issues];
  tilecosim_if_pkg::tilecosim_start_t         replays[Replays];
  tilecosim_if_pkg::tilecosim_outside_write_t outside_writes[OutsideWrites];
  tilecosim_if_pkg::tilecosim_interrupt_t     interrupts[Interrupts];
  // verilator lint_on UNDRIVEN

  tilecosim_if_pkg::step_t  steps[Steps];
  tilecosim_if_pkg::value_t values[Values];
  tilecosim_if_pkg::beat_t  beats[Beats];
  tilecosim_if_pkg::close_t closes[Closes];

  // For a target that is fed with assembly: the line of each step, in place of its word.
  // verilator lint_off UNDRIVEN
  string text[Steps];

  // Where the bench reports several PEs: the PE of each step, value, beat and close.
  int unsigned step_pe[Steps], value_pe[Values], beat_pe[Beats], close_pe[Closes];
  // verilator lint_on UNDRIVEN
  // verilator lint_on UNUSEDSIGNAL

endinterface
