// The PTO sample's convert lane as a unit of its own, with a register on each side.
module convert_unit
  import round_pkg::*;
  import tile_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  bug_e        bug_i,
  input  logic        valid_i,
  input  type_e       result_type_i,
  input  round_e      rounding_i,
  input  logic        saturate_i,
  input  logic [31:0] value_i,
  output logic        valid_o,
  output logic [31:0] result_o,
  output flags_t      flags_o
);

  logic        valid_q, saturate_q;
  type_e       result_type_q;
  round_e      rounding_q;
  logic [31:0] value_q, result;
  flags_t      flags;

  tile_convert_lane u_lane (
    .bug_i,
    .result_type_i(result_type_q),
    .rounding_i   (rounding_q),
    .saturate_i   (saturate_q),
    .value_i      (value_q),
    .result_o     (result),
    .flags_o      (flags)
  );

  always_ff @(posedge clk_i) begin
    valid_q       <= rst_ni && valid_i;
    result_type_q <= result_type_i;
    rounding_q    <= rounding_i;
    saturate_q    <= saturate_i;
    value_q       <= value_i;
    valid_o       <= rst_ni && valid_q;
    result_o      <= result;
    flags_o       <= flags;
  end

endmodule
