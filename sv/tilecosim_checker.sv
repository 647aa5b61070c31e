// Checks whatever is reported on a tilecosim_if. Instantiate it, or bind it into the DUT.
//
// `cosim` takes Options, then the +tilecosim_NAME=VALUE plusargs. Use it to load the model.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
module tilecosim_checker #(
  // verilator lint_on TIMESCALEMOD
  parameter string Options = "",
  parameter bit UsePlusargs = 1,
  // 0 for a DUT that sees its reset only at clock edges.
  parameter bit AsyncReset = 1,
  // Reports are discarded if the first reset follows them within this many cycles of the start.
  parameter int unsigned FirstResetCycles = tilecosim_if_pkg::TilecosimFirstResetCycles
) (
  tilecosim_if bus,
  input logic  done  // the test is over: a run in which a clock edge never sees this cannot pass
);

  tilecosim_pkg::tilecosim cosim =
      new({tilecosim_pkg::tilecosim_instance($sformatf("%m")), Options}, UsePlusargs);
  tilecosim_if_pkg::tilecosim_feed feed = new(cosim, FirstResetCycles);

  // The DUT may use the same reset without a clock.
  // verilator lint_off SYNCASYNCNET
  always @(posedge bus.clk) begin
    if (bus.rst_n === 1'b1) begin
      foreach (bus.issues[i]) if (bus.issues[i].valid) feed.put_issue(bus.issues[i]);
      foreach (bus.replays[i]) if (bus.replays[i].valid) feed.put_replay(bus.replays[i]);
      foreach (bus.outside_writes[i]) begin
        if (bus.outside_writes[i].valid) feed.put_outside_write(bus.outside_writes[i]);
      end
      foreach (bus.interrupts[i]) if (bus.interrupts[i].valid) feed.put_interrupt(bus.interrupts[i]);
      foreach (bus.steps[i]) begin
        if (bus.steps[i].valid !== 1'b0) feed.put_step(bus.steps[i], bus.text[i], bus.step_pe[i]);
      end
      foreach (bus.values[i]) begin
        if (bus.values[i].valid !== 1'b0) feed.put_value(bus.values[i], bus.value_pe[i]);
      end
      foreach (bus.beats[i]) begin
        if (bus.beats[i].valid !== 1'b0) feed.put_beat(bus.beats[i], bus.beat_pe[i]);
      end
      foreach (bus.closes[i]) begin
        if (bus.closes[i].valid !== 1'b0) feed.put_close(bus.closes[i], bus.close_pe[i]);
      end
      if (done) feed.finish();
    end
    feed.tick(bus.rst_n);
  end

  if (AsyncReset) begin : g_async_reset
    always @(negedge bus.rst_n) if ($realtime > 0) feed.enter_reset(bus.rst_n);
    always @(posedge bus.rst_n) if ($realtime > 0) feed.leave_reset();
  end
  // verilator lint_on SYNCASYNCNET

  final cosim.close();

  // A module that is instantiated anywhere, even here, is never a top (IEEE 1800, 23.3.1). With its
  // interface port it would be an illegal one in a bench that uses only the class.
`ifndef VERILATOR
  if (0) begin : g_never_a_top
    tilecosim_checker u_checker (.bus, .done);
  end
`endif

endmodule
