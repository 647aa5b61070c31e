// Checks an arithmetic unit by what goes in and what comes out. Instantiate it, or bind it into the
// unit. Everything is sampled at the rising edge of `clk`, so fold any handshake into the valids.
//
// `cosim` takes Options, then the +tilecosim_NAME=VALUE plusargs. Use it to pull stimulus, to cancel
// a tag, or to report a whole tile operation.
//
// It has no delays, so it suits a bench with any timescale or none.
// verilator lint_off TIMESCALEMOD
module tilecosim_unit_checker #(
  // verilator lint_on TIMESCALEMOD
  parameter string Options = "",
  parameter bit UsePlusargs = 1,
  parameter int unsigned Lanes = 1,
  parameter int unsigned OperandBits = 32,
  parameter int unsigned ResultBits = OperandBits,
  // 1 for a unit that answers in order. Its tags are then ignored.
  parameter bit InOrder = 1,
  parameter int unsigned TagBits = 1,
  // 0 for a unit with no flags. They are then ignored.
  parameter bit HasFlags = 1
) (
  input logic clk,
  input logic rst_n,
  input logic done,  // the test is over: a run in which a clock edge never sees this cannot pass

  input logic [Lanes-1:0]                  in_valid,
  input logic [TagBits-1:0]                in_tag,
  input logic [31:0]                       operation,    // such as TILECOSIM_CVT
  input logic [31:0]                       source_type,  // such as TILECOSIM_FP32
  input logic [31:0]                       result_type,
  input logic [31:0]                       rounding,     // such as TILECOSIM_RNE
  input logic                              saturate,
  input logic [Lanes-1:0][OperandBits-1:0] a,
  input logic [Lanes-1:0][OperandBits-1:0] b,
  input logic [Lanes-1:0][OperandBits-1:0] c,

  input logic                              out_valid,
  input logic [TagBits-1:0]                out_tag,
  input logic [Lanes-1:0][ResultBits-1:0]  result,
  input logic [Lanes-1:0][4:0]             flags         // NX, UF, OF, DZ and NV, from bit 4 down
);

  import tilecosim_pkg::*;

  tilecosim cosim = new({tilecosim_instance($sformatf("%m")), Options}, UsePlusargs);

  // The lanes that were valid, for each tag that is inside the unit.
  bit [Lanes-1:0] open_lanes[tilecosim_u64_t];
  tilecosim_u64_t cycle, issued, answered, waited, hang_cycles;
  string hang_option = "";
  bit was_running, is_finished;

  // These are a checker's own variables, which nothing samples.
  // verilator lint_off BLKSEQ
  function automatic void go_in();
    logic [63:0] tag = InOrder ? issued : 64'(in_tag);
    issued++;
    if ($isunknown(in_valid)) cosim.fail("X or Z in in_valid");
    for (int i = 0; i < Lanes; i++) begin
      if (in_valid[i]) begin
        cosim.issue_lane(tag, operation, source_type, result_type, rounding, saturate, 64'(a[i]),
                         64'(b[i]), 64'(c[i]), cycle);
      end
    end
    open_lanes[tag] = in_valid;
  endfunction

  function automatic void come_out(logic [63:0] tag);
    int unsigned lane = 0;
    if (out_valid !== 1'b1 || $isunknown(tag)) begin
      cosim.fail("X or Z in out_valid or out_tag");
    end else if (open_lanes.exists(tag) == 0) begin
      cosim.fail($sformatf("cycle %0d: a result came for tag %0d, which is not open", cycle, tag));
    end else begin
      bit [Lanes-1:0] valid = open_lanes[tag];
      for (int i = 0; i < Lanes; i++) begin
        if (valid[i]) begin
          cosim.answer_lane(tag, lane, 64'(result[i]),
                            HasFlags ? 64'(flags[i]) : 64'(TILECOSIM_NO_FLAGS));
          lane++;
        end
      end
      open_lanes.delete(tag);
      answered++;
      cosim.complete(tag);
    end
  endfunction

  // Drops an operation that the unit has flushed. An in-order unit numbers its operations from 0.
  function automatic void cancel(tilecosim_u64_t tag);
    open_lanes.delete(tag);
    cosim.cancel(tag);
  endfunction

  function automatic void sample();
    logic [63:0] tag = 64'(out_tag);
    bit leaves = out_valid !== 1'b0;
    bit leaves_first;
    if (InOrder) begin
      while (answered < issued && open_lanes.exists(answered) == 0) answered++;
      tag = answered;
    end
    // A tag may be used again in the cycle that frees it, and a result may come in no time at all.
    leaves_first = leaves && open_lanes.exists(tag) != 0;
    if (leaves_first) come_out(tag);
    if (in_valid !== '0) go_in();
    if (leaves && !leaves_first) come_out(tag);
    waited = leaves || open_lanes.size() == 0 ? 0 : waited + 1;
    if (waited == hang_cycles && hang_cycles != 0) begin
      cosim.hang($sformatf("cycle %0d: no result for %0d cycles", cycle, waited));
    end
  endfunction

  // The DUT may use the same reset without a clock.
  // verilator lint_off SYNCASYNCNET
  always @(posedge clk) begin
    if (cycle == 0) begin
      cosim.get("hang_cycles", hang_option);
      void'($sscanf(hang_option, "%d", hang_cycles));
    end
    if (is_finished) begin
      if (rst_n === 1'b1 && out_valid !== 1'b0) cosim.fail("a result came after `done`");
    end else if (rst_n === 1'b1) begin
      sample();
      is_finished = done === 1'b1;
      if (is_finished) cosim.finish();
    end else if (was_running) begin
      if (rst_n !== 1'b0) cosim.fail("X or Z in rst_n");
      open_lanes.delete();
      cosim.reset();
    end
    was_running = rst_n === 1'b1;
    cycle++;
  end
  // verilator lint_on SYNCASYNCNET
  // verilator lint_on BLKSEQ

  final cosim.close();

  // A module that is instantiated anywhere, even here, is never a top (IEEE 1800, 23.3.1). As one
  // it would open an instance that nothing finishes.
`ifndef VERILATOR
  if (0) begin : g_never_a_top
    tilecosim_unit_checker u_checker (.*);
  end
`endif

endmodule
