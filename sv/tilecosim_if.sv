// The channels on which a DUT reports to tilecosim_checker or to the UVM monitor. Drive every one:
// `'0` leaves it idle.
//
// They are sampled at the rising clock edge, in the order in which they are declared, lowest index
// first. So one instruction can retire, deliver its results and close in a single cycle.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
interface tilecosim_if #(
  // verilator lint_on TIMESCALEMOD
  parameter int Steps  = 1,
  parameter int Values = 1,
  parameter int Beats  = 1,
  parameter int Closes = 1
) (
  // Lint does not see the reads of a virtual interface.
  // verilator lint_off UNUSEDSIGNAL
  input logic clk,
  input logic rst_n
);

  tilecosim_if_pkg::step_t  steps[Steps];
  tilecosim_if_pkg::value_t values[Values];
  tilecosim_if_pkg::beat_t  beats[Beats];
  tilecosim_if_pkg::close_t closes[Closes];

  // For a target that is fed with assembly: the line of each step, in place of its word.
  // verilator lint_off UNDRIVEN
  string text[Steps];
  // verilator lint_on UNDRIVEN
  // verilator lint_on UNUSEDSIGNAL

endinterface
