// The unit checker on a two-lane adder that answers out of order, and the class's other unit calls.
// +fault=N makes the adder misbehave.
module unit_tb;
  import tilecosim_pkg::*;

  logic clk = 0, rst_n = 0, done = 0, out_valid = 0;
  logic [1:0] in_valid = 0, in_tag = 0, out_tag = 0;
  logic [1:0][7:0] a = 0, b = 0, result = 0;
  logic [7:0] row[] = '{1, 2, 3, 4, 5, 6};
  logic [7:0] sums[] = '{6, 15};
  tilecosim_vector_t stored[16];
  tilecosim_vector_t pulled = '0;
  bit present = 0;
  int fault = 0;

  tilecosim_unit_checker #(
    .Options("hang_cycles=5"), .Lanes(2), .OperandBits(8), .InOrder(0), .TagBits(2), .HasFlags(0)
  ) u_checker (
    .operation(TILECOSIM_ADD), .source_type(TILECOSIM_U8), .result_type(TILECOSIM_U8),
    .rounding(TILECOSIM_DEFAULT_ROUNDING), .saturate(1'b0), .c('0), .flags('1), .*
  );

  initial forever #1 clk = !clk;

  // One cycle, in which `lanes` go in under `tag` with 10 times the tag and 1 or 2.
  task automatic tick(logic [1:0] lanes, logic [1:0] tag, logic leaves = 0, logic [1:0] leaving = 0);
    in_valid  = lanes;
    in_tag    = tag;
    a         = {2{8'd10 * 8'(tag)}};
    b         = {8'd2, 8'd1};
    out_valid = leaves;
    out_tag   = leaving;
    result    = {8'd10 * 8'(leaving) + (fault == 1 ? 8'd3 : 8'd2), 8'd10 * 8'(leaving) + 8'd1};
    @(negedge clk);
  endtask

  initial begin
    void'($value$plusargs("fault=%d", fault));
    @(negedge clk) rst_n = 1;
    tick(2'b11, 3);
    rst_n = 0;
    tick(0, 0);
    rst_n = 1;
    if (fault == 2) tick(0, 0, 1, 3);
    tick(2'b11, 1);
    tick(2'b10, 2);
    if (fault == 3) tick(2'b11, 1);
    tick(2'b11, 2, 1, 2);
    tick(2'b01, 0, 1, 0);
    if (fault == 4) repeat (9) tick(0, 0);
    tick(0, 0, 1, 1);
    tick(0, 0, fault != 5, 2);
    tick(0, 0);

    u_checker.cosim.issue_tile(9, "TROWSUM");
    u_checker.cosim.operand(9, 0, TILECOSIM_U8, 2, 3, row);
    u_checker.cosim.compare_bytes(9, TILECOSIM_TILE, 0, sums);
    u_checker.cosim.complete(9);
    u_checker.cosim.issue_question(9, "sqrt FP16 RNE 0 4.0");
    u_checker.cosim.answer_lane(9, 0, 'h4000, 0);
    u_checker.cosim.complete(9);

    // A word of the file is the vector that a bench pulls.
    $readmemh("vectors.hex", stored);
    u_checker.cosim.start_vectors("ops=cvt:S4X2:E2M1X2 roundings=RUP sat=yes");
    foreach (stored[i]) begin
      u_checker.cosim.next_vector(present, pulled);
      if (!present || pulled != stored[i]) $fatal(1, "vector %0d is %h", i, pulled);
      u_checker.cosim.check_convert(TILECOSIM_S4X2, TILECOSIM_E2M1X2, TILECOSIM_RUP, 1, pulled.a,
                                    pulled.result, pulled.flags);
    end
    done = 1;
    #10 $finish;
  end

endmodule
