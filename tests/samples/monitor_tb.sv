// Drives the shipped monitor with no DUT. In 10 of 100 cycles it retires `addi a0, 1, ->a0`; in the
// others its channels hold junk. +case=NAME changes one thing.
module monitor_tb;
  import tilecosim_if_pkg::*;

  localparam logic [63:0] Increment = 'h0011_0115;
  localparam logic [31:0] A0 = 2;

  string           name = "";
  int              kind = 0;
  logic            clk, rst_n, valid, odd_one, done;
  longint unsigned cycle, count, tag, sum;

  tilecosim_if #(.Values(2), .Closes(2)) bus (.clk, .rst_n);
  tilecosim_checker u_checker (.bus, .done);

  assign rst_n   = cycle != 0 && !(name == "reset" && cycle == 50);
  assign valid   = cycle % 10 == 5 && name != "idle";
  assign odd_one = cycle == 35;
  assign done    = cycle >= (name == "early-done" ? 50 : 100) && name != "no-done" && name != "endless";
  assign tag     = name == "same-tag" ? 0 : cycle / 10;
  assign sum     = valid && !(name == "wrong" && odd_one) ? count + 1 : 'hbad;

  assign bus.steps[0]  = step(valid, tag, 4 * count, Increment);
  assign bus.values[0] = reg_write(valid, tag, A0, sum);
  assign bus.closes[0] = complete(valid && !((name == "same-tag" || name == "reset") && odd_one), tag);

  // What the instruction did not do, under its own tag or under one that is squashed.
  assign bus.values[1] = value(odd_one && name == "value", tag, value_e'(kind), 'h1f);
  assign bus.beats[0]  = beat(odd_one && (name == "beat" || name == "squash"),
                              name == "squash" ? 99 : tag, beat_e'(kind), 'h40, '1, 'hf);
  assign bus.closes[1] = cancel(odd_one && name == "squash", 99);

  always @(posedge clk) begin
    cycle <= cycle + 1;
    count <= rst_n ? count + 64'(valid) : 0;
    if (cycle == 102 && name != "endless") $finish;
  end

  // A bench that stops on the line after a mismatch.
  always @(negedge clk) begin
    if (odd_one && name == "fatal") begin
      int status;
      u_checker.cosim.step(7, 4 * count, Increment);
      u_checker.cosim.compare_reg(7, A0, 'hbad);
      status = tilecosim_pkg::tilecosim_complete(u_checker.cosim.handle, 7);
      $fatal(1, "status %0d", status);
    end
  end

  initial begin
    void'($value$plusargs("case=%s", name));
    void'($value$plusargs("kind=%d", kind));
    clk = 1'b0;
    forever #1 clk = !clk;
  end

endmodule
