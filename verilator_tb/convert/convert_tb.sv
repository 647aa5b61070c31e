// The unit sample bench: it pulls stimulus from the library, and binds the checker into the unit.
// +vectors=WORDS adds to the request for that stimulus, as in +vectors=count=100.
module convert_tb;
  import tilecosim_pkg::*;
  import sample_pkg::*;
  import round_pkg::*;
  import tile_pkg::*;

  localparam string Implemented = "ops=cvt:FP32:FP16+BF16+E4M3+E5M2+S32+S8";
  localparam string LaneBugs = "none ties-away no-saturation flush-subnormals lost-flag";

  logic clk = 1'b0, rst_n = 1'b0, valid = 1'b0, done = 1'b0;
  bit present = 1'b0;
  tilecosim_vector_t next = '0;
  bug_e bug = bug_e'(planted_bug(LaneBugs));
  // The unit has one operation and one source type, and only the checker reads its outputs.
  // verilator lint_off UNUSEDSIGNAL
  tilecosim_vector_t stimulus;
  logic        result_valid;
  logic [31:0] result;
  flags_t      flags;
  // verilator lint_on UNUSEDSIGNAL

  convert_unit u_dut (
    .clk_i        (clk),
    .rst_ni       (rst_n),
    .bug_i        (bug),
    .valid_i      (valid),
    .result_type_i(type_e'(stimulus.result_type[4:0])),
    .rounding_i   (round_e'(stimulus.rounding[2:0])),
    .saturate_i   (stimulus.saturate),
    .value_i      (stimulus.a[31:0]),
    .valid_o      (result_valid),
    .result_o     (result),
    .flags_o      (flags)
  );

  bind convert_unit tilecosim_unit_checker #(.Options("max_errors=1000000 coverage=yes")) u_checker (
    .clk(clk_i), .rst_n(rst_ni), .done(convert_tb.done),
    .in_valid(valid_i), .in_tag('0),
    .operation(tilecosim_pkg::TILECOSIM_CVT),
    .source_type(tilecosim_pkg::TILECOSIM_FP32), .result_type(32'(result_type_i)),
    .rounding(32'(rounding_i)), .saturate(saturate_i), .a(value_i), .b('0), .c('0),
    .out_valid(valid_o), .out_tag('0), .result(result_o), .flags(flags_o)
  );

  initial forever #1 clk = !clk;

  initial begin
    @(negedge clk);
    u_dut.u_checker.cosim.start_vectors({Implemented, " ", text_plusarg("vectors", "")});
    rst_n = 1'b1;
    do begin
      u_dut.u_checker.cosim.next_vector(present, next);
      stimulus = next;
      valid    = present;
      @(negedge clk);
    end while (present);
    repeat (3) @(negedge clk);
    done = 1'b1;
    #10 $finish;
  end

endmodule
