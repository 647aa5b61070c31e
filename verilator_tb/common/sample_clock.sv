// A clock, the resets that +laps and +reset_at ask for, and stall signals that are each high in a
// random quarter of the cycles.
module sample_clock
  import sample_pkg::*;
#(
  parameter int unsigned Stalls = 1
) (
  input  int unsigned       seed_i,
  input  logic              lap_done_i,
  output logic              clk_o,
  output logic              rst_no,
  output logic [Stalls-1:0] stalls_o,
  output logic              done_o
);

  int unsigned laps = number_plusarg("laps", 1);
  int unsigned reset_at = number_plusarg("reset_at", 0);
  int unsigned cycle, laps_done;
  logic        ends_lap;

  initial begin
    clk_o = 1'b0;
    forever #1 clk_o = !clk_o;
  end

  // +waves=FILE dumps every signal from cycle +waves_from on, in a bench that was built to trace.
  initial begin
    string       file;
    int unsigned first_cycle;
    if ($value$plusargs("waves=%s", file) != 0) begin
      first_cycle = number_plusarg("waves_from", 0);
      while (cycle < first_cycle) @(negedge clk_o);
      $dumpfile(file);
      $dumpvars;
    end
  end

  assign ends_lap = cycle > 1 && rst_no && lap_done_i;
  assign done_o   = ends_lap && laps_done + 1 >= laps;

  // verilator lint_off SYNCASYNCNET
  always @(posedge clk_o) begin
    cycle     <= cycle + 1;
    laps_done <= laps_done + 32'(ends_lap && !done_o);
    rst_no    <= done_o || !(cycle == 0 || cycle == reset_at || ends_lap);
    stalls_o  <= Stalls'(scrambled(seed_i, 2 * cycle) & scrambled(seed_i, 2 * cycle + 1));
  end
  // verilator lint_on SYNCASYNCNET

endmodule
