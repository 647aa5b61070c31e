// Two counters with a checker each, and no timescale. +wrong=N spoils a result of core N.
module two_cores_tb;
  import tilecosim_if_pkg::*;

  int              wrong = -1;
  logic            clk;
  // The reset is made from it.
  // verilator lint_off SYNCASYNCNET
  longint unsigned cycle;
  // verilator lint_on SYNCASYNCNET

  for (genvar core = 0; core < 2; core++) begin : g_core
    wire             runs = cycle >= 1 && cycle <= 10 * (core + 1);
    longint unsigned result;

    tilecosim_if bus (.clk, .rst_n(cycle != 0));
    tilecosim_checker u_checker (.bus, .done(cycle == 30));

    assign result        = cycle + 64'(wrong == core && cycle == 7);
    assign bus.steps[0]  = step(runs, 0, 4 * (cycle - 1), 'h0011_0115);
    assign bus.values[0] = reg_write(runs, 0, 2, result);
    assign bus.beats[0]  = '0;
    assign bus.closes[0] = complete(runs, 0);
  end

  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (cycle == 31) $finish;
  end

  initial begin
    void'($value$plusargs("wrong=%d", wrong));
    clk = 1'b0;
    forever #1 clk = !clk;
  end

endmodule
