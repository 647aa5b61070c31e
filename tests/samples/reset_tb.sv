// A counter with an asynchronous reset, which retires `addi a0, 1, ->a0` in every cycle. It powers
// up with junk, unless the reset is tied off. +reset=SHAPE picks the reset, and +wrong_at=N spoils
// the result of cycle N. It uses only the prefixed names, since it has a `step` of its own.
module reset_tb;
  timeunit 1ns / 1ps;
  import tilecosim_prefixed_pkg::*;

  localparam logic [63:0] BootPc = 'h400;

  string           shape = "";
  int              wrong_at = -1, cycle;
  logic            clk, rst_n;
  longint unsigned step, pc;

  tilecosim_if bus (.clk, .rst_n);
  tilecosim_checker u_checker (.bus, .done(cycle == 600));

  assign bus.steps[0]  = tilecosim_if_step(cycle < 600, 0, pc, 'h0011_0115);
  assign bus.values[0] = tilecosim_if_reg_write(cycle < 600, 0, 2, step + 1 + 64'(cycle == wrong_at));
  assign bus.beats[0]  = tilecosim_if_beat(0, 0, TilecosimTile, 0, 0, 0);
  assign bus.closes[0] = tilecosim_if_complete(cycle < 600, 0);

  always @(posedge clk) cycle <= cycle + 1;

  // verilator lint_off BLKANDNBLK
  always @(posedge clk or negedge rst_n) begin
    step <= rst_n ? step + 1 : 0;
    pc   <= rst_n ? pc + 4 : BootPc;
  end

  task automatic pulse(int after, int length);
    repeat (after) #1;
    rst_n = 0;
    repeat (length) #1;
    rst_n = 1;
  endtask

  // The clock rises at 5, 15, 25 and so on.
  initial begin
    clk = 0;
    forever #5 clk = !clk;
  end

  initial begin
    void'($value$plusargs("reset=%s", shape));
    void'($value$plusargs("wrong_at=%d", wrong_at));
    u_checker.cosim.write_reg("pc", BootPc);
    rst_n = shape != "short-first";
    step  = shape == "late" || shape == "late-pulse" ? 'hbad : 0;
    pc    = BootPc + step;
    case (shape)
      "late": pulse(32, 20);
      "late-pulse": pulse(37, 2);
      "short-first": begin
        pulse(0, 2);
        pulse(105, 2);
        u_checker.cosim.write_reg("pc", BootPc);
      end
      "warm": begin
        pulse(3007, 2);
        u_checker.cosim.write_reg("pc", BootPc);
      end
      "backdoor": begin
        #32 step = 1000;
        u_checker.cosim.write_reg("a0", step);
      end
      default: ;
    endcase
    wait (cycle == 602);
    $finish;
  end
  // verilator lint_on BLKANDNBLK

endmodule
