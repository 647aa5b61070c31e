// One lane of VCONV from f32. A narrow result is in the low bits.
module vector_convert_lane
  import round_pkg::*;
  import vector_pkg::*;
(
  input  bug_e        bug_i,
  input  result_e     result_i,
  input  round_e      rounding_i,
  input  logic        keep_specials_i,
  input  logic        wrap_integers_i,
  input  logic [31:0] value_i,
  output logic [31:0] result_o,
  output exceptions_t exceptions_o
);

  format_t format;

  always_comb begin
    unique case (result_i)
      ToF16:   format = {1'b0, 4'd10, 8'd113, 31'h7bff};
      ToS16:   format = {1'b1, 12'd0, 31'h7fff};
      default: format = {1'b1, 12'd0, 31'h7fff_ffff};
    endcase
  end

  // c220 has no use for IEEE's inexact, tiny and signalling.
  // verilator lint_off UNUSEDSIGNAL
  rounded_t rounded;
  // verilator lint_on UNUSEDSIGNAL

  fp32_round u_round (.value_i, .format_i(format), .mode_i(rounding_i), .rounded_o(rounded));

  logic [31:0] largest;
  logic        special;

  assign largest = 32'(format.largest);
  assign special = rounded.nan || rounded.infinite;

  always_comb begin
    if (format.is_integer) begin
      if (rounded.nan) result_o = bug_i == BugNanNotZero ? largest : '0;
      else if (rounded.infinite || rounded.overflow && !wrap_integers_i) begin
        result_o = rounded.negative ? ~largest : largest;
      end else result_o = rounded.negative ? -rounded.magnitude : rounded.magnitude;
    end else if (rounded.nan) begin
      result_o = keep_specials_i ? 32'h7fff : '0;
    end else begin
      if (rounded.infinite) result_o = largest + 32'(keep_specials_i);
      else if (rounded.overflow) begin
        result_o = largest + 32'(keep_specials_i && !stays_finite(rounding_i, rounded.negative));
      end else result_o = rounded.magnitude;
      result_o[15] = rounded.negative;
    end
  end

  assign exceptions_o = '{
    special:   special,
    underflow: !format.is_integer && value_i[30:0] != '0 && rounded.magnitude == '0,
    overflow:  !special && rounded.overflow
  };

endmodule
